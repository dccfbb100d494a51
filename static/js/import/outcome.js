import { build, cloneTemplate, findParts, onPress, setAvailable, showText } from "../dom.js";
import { request } from "../http.js";
import { formatList, gettext, ngettext, translateMessage } from "../i18n.js";

/** Show what one file will make, has made, or why it was refused. */
export function buildOutcome(outcome, { stored = false } = {}) {
  const element = cloneTemplate("import-outcome");
  const parts = findParts(element);
  const { file, error, format, name, kept = [], warnings = [] } = outcome;
  showText(parts.name, error ? file : name);
  showText(parts.error, translateMessage(error));
  showText(parts.source, error ? "" : `${file} · ${format}`);
  showText(parts.contents, error ? "" : describeContents(listContents(outcome), stored));
  showText(parts.titles, error || stored ? "" : listTitles(outcome));
  showText(parts.kept, kept.length ? gettext("Kept, but not acted on: %(fields)s", { fields: kept.join(", ") }) : "");
  parts.warnings.append(...warnings.map((warning) => build("li", {}, translateMessage(warning))));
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
      agree.textContent = gettext("The script is on");
      setAvailable(agree, false);
      showText(error, "");
    } catch (failure) {
      showText(error, failure.message);
    }
  });
}

function describeContents(contents, stored) {
  return stored ? gettext("Imported %(contents)s.", { contents }) : gettext("Holds %(contents)s.", { contents });
}

function listContents({ personas, sprites, backdrops, cards, turns, script }) {
  const contents = [...personas];
  if (script.length) contents.push(gettext("a script (%(hooks)s)", { hooks: script.join(", ") }));
  if (sprites) contents.push(ngettext("%(count)s sprite", "%(count)s sprites", sprites));
  if (backdrops) contents.push(ngettext("%(count)s backdrop", "%(count)s backdrops", backdrops));
  if (turns) contents.push(ngettext("%(count)s turn", "%(count)s turns", turns));
  if (cards || !contents.length) contents.push(ngettext("%(count)s story card", "%(count)s story cards", cards));
  return formatList(contents);
}

function listTitles({ first_titles: titles, cards }) {
  return [...titles, ...(cards > titles.length ? ["…"] : [])].join(" · ");
}
