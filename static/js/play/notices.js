import { cloneTemplate, findParts } from "../dom.js";
import { translateMessage } from "../i18n.js";

/** Shows warnings about the model. One that was dismissed stays away until a reload. */
export class Notices {
  #container;
  #dismissed = new Set();
  #shown = new Map();

  constructor(container) {
    this.#container = container;
  }

  /** Show exactly these warnings. */
  show(texts) {
    for (const [text, notice] of this.#shown) {
      if (texts.includes(text)) continue;
      notice.remove();
      this.#shown.delete(text);
    }
    for (const text of texts) {
      if (text && !this.#shown.has(text) && !this.#dismissed.has(text)) this.#add(text);
    }
  }

  #add(text) {
    const notice = cloneTemplate("notice-template");
    const parts = findParts(notice);
    parts.text.textContent = translateMessage(text);
    parts.dismiss.addEventListener("click", () => {
      this.#dismissed.add(text);
      notice.remove();
    });
    this.#shown.set(text, notice);
    this.#container.append(notice);
  }
}
