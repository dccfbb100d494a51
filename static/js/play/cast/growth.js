import { build, cloneTemplate, findParts, showText } from "../../dom.js";

/** How a character has changed in this adventure, oldest first. */
export class GrowthList {
  element = cloneTemplate("memory-list-template");
  #parts = findParts(this.element);
  #api;
  #npc;

  constructor({ slug, name, locked }, { api }) {
    this.#api = api;
    this.#npc = slug;
    this.#parts.none.textContent = locked
      ? `${name} is locked: play never changes who they are.`
      : `Nothing has changed ${name} yet.`;
  }

  async refresh() {
    const { list, none, loadProblem } = this.#parts;
    try {
      const changes = await this.#api.readGrowth(this.#npc);
      list.replaceChildren(...changes.map(buildChange));
      none.hidden = changes.length > 0;
      showText(loadProblem, "");
    } catch (error) {
      showText(loadProblem, error.message);
    }
  }
}

function buildChange({ at, text }) {
  const when = build("span", { className: "hint" }, new Date(at).toLocaleDateString());
  return build("li", {}, when, build("p", { className: "remembered", dir: "auto" }, text));
}
