import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { openCardEditor } from "./card-editor.js";

/** The story cards that apply to the adventure. */
export class CardsView {
  #api;
  #scene;
  #root;
  #parts;
  #cards = [];

  constructor(root, { api, scene }) {
    this.#scene = scene;
    this.#api = api;
    this.#root = root;
    this.#parts = findParts(root);
    this.#parts.add.addEventListener("click", () => this.#edit(null));
    this.#parts.filter.addEventListener("input", () => this.#draw());
  }

  async show() {
    try {
      this.#cards = await this.#api.readCards();
    } catch (error) {
      return showText(this.#parts.loadProblem, error.message);
    }
    showText(this.#parts.loadProblem, "");
    this.#draw();
  }

  #draw() {
    const { filter, list, none } = this.#parts;
    const wanted = filter.value.trim().toLowerCase();
    const cards = this.#cards.filter(({ title, keys, text }) =>
      [title, text, ...keys].some((words) => words.toLowerCase().includes(wanted)),
    );
    list.replaceChildren(...cards.map((card) => this.#drawCard(card)));
    none.hidden = cards.length > 0;
  }

  #drawCard(card) {
    const item = cloneTemplate("card-template");
    const { open, title, origin, keys, text } = findParts(item);
    item.classList.toggle("off", !card.enabled);
    title.textContent = card.title || gettext("Untitled");
    origin.textContent = describeOrigin(card);
    keys.textContent = describeKeys(card);
    // A world's card may give its mystery away, so it shows only when opened.
    showText(text, card.adventure && card.text);
    if (card.hidden) {
      keys.textContent = card.text;
      open.disabled = true;
    }
    open.addEventListener("click", () => this.#edit(card));
    return item;
  }

  async #edit(card) {
    const { browser, add } = this.#parts;
    browser.hidden = true;
    await openCardEditor(this.#root, { card, api: this.#api, scene: this.#scene });
    browser.hidden = false;
    add.focus();
    await this.show();
  }
}

function describeKeys({ always_on, keys, title }) {
  if (always_on) return gettext("Always on");
  return keys.join(" · ") || title || gettext("Never used: it needs a key or a title");
}

function describeOrigin({ enabled, replaces, adventure, hidden }) {
  if (hidden) return gettext("Secret");
  if (!enabled) return gettext("Off");
  if (replaces) return gettext("Changed");
  return adventure ? gettext("Yours") : gettext("World");
}
