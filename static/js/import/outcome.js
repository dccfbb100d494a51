import { build, cloneTemplate, findParts, formatCount, onPress, setAvailable, showText } from "../dom.js";
import { request } from "../http.js";

/** Show what one file will make, has made, or why it was refused. */
export function buildOutcome(outcome, { stored = false } = {}) {
  const element = cloneTemplate("import-outcome");
  const parts = findParts(element);
  const { file, error, format, name, kept = [], warnings = [] } = outcome;
  showText(parts.name, error ? file : name);
  showText(parts.error, error);
  showText(parts.source, error ? "" : `${file} · ${format}`);
  showText(parts.contents, error ? "" : `${stored ? "Imported" : "Holds"} ${listContents(outcome)}.`);
  showText(parts.titles, error || stored ? "" : listTitles(outcome));
  showText(parts.kept, kept.length ? `Kept, but not acted on: ${kept.join(", ")}` : "");
  parts.warnings.append(...warnings.map((warning) => build("li", {}, warning)));
  if (stored && !error) {
    parts.play.href = outcome.adventure
      ? `/adventures/${outcome.adventure}/`
      : `/worlds/${encodeURIComponent(outcome.world)}/start/`;
    parts.play.hidden = false;
    if (outcome.script_needs_agreement) offerScript(parts, outcome.world);
  }
  return element;
}

function offerScript({ agree, error }, world) {
  agree.hidden = false;
  onPress(agree, async () => {
    try {
      await request("PATCH", `/api/v1/worlds/${encodeURIComponent(world)}/scripts/`, { enabled: true });
      agree.textContent = "The script is on";
      setAvailable(agree, false);
      showText(error, "");
    } catch (failure) {
      showText(error, failure.message);
    }
  });
}

function listContents({ personas, sprites, backdrops, cards, turns, script }) {
  const contents = [...personas];
  if (script.length) contents.push(`a script (${script.join(", ")})`);
  if (sprites) contents.push(formatCount(sprites, "sprite"));
  if (backdrops) contents.push(formatCount(backdrops, "backdrop"));
  if (turns) contents.push(formatCount(turns, "turn"));
  if (cards || !contents.length) contents.push(formatCount(cards, "story card"));
  return new Intl.ListFormat("en").format(contents);
}

function listTitles({ first_titles: titles, cards }) {
  return [...titles, ...(cards > titles.length ? ["…"] : [])].join(" · ");
}
