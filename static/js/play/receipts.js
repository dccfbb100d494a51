import { build } from "../dom.js";
import { gettext, translateMessage } from "../i18n.js";

/** Return a list item for each thing remembered or forgotten, with a button if `takeBack` is given. */
export function buildReceipts(notes, takeBack) {
  return notes.map(({ text, request }) => {
    const words = build("span", { dir: "auto" }, translateMessage(text));
    if (!takeBack) return build("li", {}, words);
    const button = build("button", { type: "button", className: "quiet" }, gettext("Take back"));
    button.addEventListener("click", () => takeBack(request));
    return build("li", {}, words, button);
  });
}
