import { build } from "../dom.js";
import { gettext } from "../i18n.js";
import { renderMarkdown } from "../markdown.js";
import { buildChanges } from "./sheet-changes.js";

/**
 * Return a note for each trigger that fired at a turn: what happened, and who told whom.
 * @param {{title: string, text: string, belief: string, chain: string[], changes: object[]}[]} firings
 */
export function buildFirings(firings) {
  return firings.map(({ title, text, belief, chain, changes }) => {
    const heading = title || gettext("Word gets around");
    const tellers = chain.map((name) => build("li", {}, build("bdi", {}, name)));
    return build(
      "aside",
      { className: "firing", role: "note", ariaLabel: heading },
      build("h2", { dir: "auto" }, heading),
      build("div", { className: "firing-text", dir: "auto" }, ...renderMarkdown(text)),
      build("ol", { className: "chain", ariaLabel: gettext("Who told whom") }, ...tellers),
      build("p", { className: "hint", dir: "auto", hidden: !belief }, belief),
      build("ul", { className: "changes", ariaLabel: gettext("What it changed") }, ...buildChanges(changes)),
    );
  });
}
