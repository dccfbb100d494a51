import { formatList, formatTokens, gettext } from "../../i18n.js";

// Puts a reply's token counts, and the limits on them, into words.


const LOWERINGS = {
  context_tokens: (values) => gettext("the context from %(asked)s to %(given)s", values),
  response_tokens: (values) => gettext("the reply from %(asked)s to %(given)s", values),
};

/** What one call to the model read and wrote. */
export function describeCost({ input_tokens, cached_tokens, output_tokens, estimated }) {
  const values = { read: formatTokens(input_tokens), cached: cached_tokens, written: output_tokens };
  return estimated
    ? gettext("an estimated %(read)s read (%(cached)s cached) and %(written)s written", values)
    : gettext("%(read)s read (%(cached)s cached) and %(written)s written", values);
}

/** The most that an adventure's settings let one reply read and write. */
export function describeMostCost({ input_tokens, output_tokens }) {
  const values = { read: formatTokens(input_tokens), written: output_tokens };
  return gettext("A reply takes at most %(read)s read and %(written)s written.", values);
}

/** Which of an adventure's settings were lowered to fit the model's window, or "". */
export function describeLowered(details) {
  const { lowered, window_tokens } = details.limits;
  const changes = Object.entries(lowered).map(([name, asked]) => LOWERINGS[name]({ asked, given: details[name] }));
  if (!changes.length) return "";
  const size = formatTokens(window_tokens);
  return gettext("Lowered to fit this model's window of %(size)s: %(changes)s.", { size, changes: formatList(changes) });
}

/** Says that a token limit, and not the chosen length, ends an adventure's replies, or "". */
export function describeFixedLimit({ automatic, response_tokens }) {
  if (automatic.includes("response_tokens")) return "";
  return gettext("Whatever the length, your limit of %(limit)s applies.", { limit: formatTokens(response_tokens) });
}
