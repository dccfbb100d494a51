import { build } from "../dom.js";
import { renderMarkdown } from "../markdown.js";

/** Return the nodes that show a turn. Only a greeting has `html`, which the server has sanitized. */
export function renderTurn({ html, line }) {
  if (typeof html !== "string") return renderMarkdown(line);
  return [build("div", { className: "formatted", innerHTML: html })];
}
