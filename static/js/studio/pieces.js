import { build } from "../dom.js";

export function buildPanel(title, ...children) {
  return build("section", { className: "studio-panel" }, build("h3", {}, title), ...children);
}

export function buildHint(text) {
  return build("span", { className: "studio-hint" }, text);
}

/** Build a list with an item for each array of children. */
export function buildList(rows) {
  return build("ul", { className: "studio-list" }, ...rows.map((row) => build("li", {}, ...row)));
}
