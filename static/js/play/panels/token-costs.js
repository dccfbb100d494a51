// Puts a reply's token counts, and the limits on them, into words.

import { formatCount } from "../../dom.js";

const SETTING_NAMES = { context_tokens: "the context", response_tokens: "the reply" };

function formatNumber(count) {
  return count.toLocaleString("en");
}

/** What one call to the model read and wrote. */
export function describeCost({ input_tokens, cached_tokens, output_tokens, estimated }) {
  const counts =
    `${formatCount(input_tokens, "token")} read (${formatNumber(cached_tokens)} cached) and ` +
    `${formatNumber(output_tokens)} written`;
  return estimated ? `an estimated ${counts}` : counts;
}

/** The most that an adventure's settings let one reply read and write. */
export function describeMostCost({ input_tokens, output_tokens }) {
  return (
    `A reply takes at most ${formatCount(input_tokens, "token")} read and ` +
    `${formatNumber(output_tokens)} written.`
  );
}

/** Which of an adventure's settings were lowered to fit the model's window, or "". */
export function describeLowered(details) {
  const { lowered, window_tokens } = details.limits;
  const changes = Object.entries(lowered).map(
    ([name, asked]) =>
      `${SETTING_NAMES[name]} from ${formatNumber(asked)} to ${formatNumber(details[name])}`,
  );
  if (!changes.length) return "";
  const size = formatCount(window_tokens, "token");
  return `Lowered to fit this model's window of ${size}: ${changes.join(", and ")}.`;
}

/** Says that a token limit, and not the chosen length, ends an adventure's replies, or "". */
export function describeFixedLimit({ automatic, response_tokens }) {
  if (automatic.includes("response_tokens")) return "";
  return `Whatever the length, your limit of ${formatCount(response_tokens, "token")} applies.`;
}
