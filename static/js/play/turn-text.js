import { build } from "../dom.js";
import { renderMarkdown } from "../markdown.js";

/** Return the nodes that show a turn. Its `html`, if it has any, was sanitized by the server. */
export function renderTurn({ html, line }) {
  if (typeof html !== "string") return renderMarkdown(line);
  return [build("div", { className: "formatted", innerHTML: html })];
}
