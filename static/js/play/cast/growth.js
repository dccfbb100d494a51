import { build, cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext, language } from "../../i18n.js";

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
      ? gettext("%(name)s is locked: play never changes who they are.", { name })
      : gettext("Nothing has changed %(name)s yet.", { name });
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
  const when = build("span", { className: "hint" }, new Date(at).toLocaleDateString(language, { dateStyle: "medium" }));
  return build("li", {}, when, build("p", { className: "remembered", dir: "auto" }, text));
}
