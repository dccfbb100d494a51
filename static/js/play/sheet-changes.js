import { build } from "../dom.js";
import { gettext, translateMessage } from "../i18n.js";

const PREFIXES = { rejected: gettext("Refused · "), manual: gettext("By hand · "), taken_back: gettext("Taken back by an edit · ") };

/** Return a list item for each roll, change and refusal. */
export function buildChanges(changes) {
  return changes.map(({ kind, text }) =>
    build("li", { className: `is-${kind}`, dir: "auto" }, (PREFIXES[kind] ?? "") + translateMessage(text)),
  );
}
