import { build } from "../dom.js";

const PREFIXES = { rejected: "Refused · ", manual: "By hand · ", taken_back: "Taken back by an edit · " };

/** Return a list item for each roll, change and refusal. */
export function buildChanges(changes) {
  return changes.map(({ kind, text }) =>
    build("li", { className: `is-${kind}`, dir: "auto" }, (PREFIXES[kind] ?? "") + text),
  );
}
