import { build } from "../dom.js";

/** Return a list item for each thing remembered or forgotten, with a button if `takeBack` is given. */
export function buildReceipts(notes, takeBack) {
  return notes.map(({ text, request }) => {
    const words = build("span", { dir: "auto" }, text);
    if (!takeBack) return build("li", {}, words);
    const button = build("button", { type: "button", className: "quiet" }, "Take back");
    button.addEventListener("click", () => takeBack(request));
    return build("li", {}, words, button);
  });
}
