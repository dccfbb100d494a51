import { cloneTemplate, findParts, showText } from "../../dom.js";
import { MemoryRow } from "./memory-row.js";
import { Rows } from "./rows.js";

/** The memories that match a query, a page at a time. */
export class MemoryList {
  element = cloneTemplate("memory-list-template");
  #parts = findParts(this.element);
  #api;
  #query;
  #rows;
  #pages = 1;
  #reads = 0;

  /** `query` holds the API's parameters, such as `{npc, search}`. Call `refresh` to fill it. */
  constructor(query, { api, whenEmpty, holder, onChange = () => this.refresh() }) {
    const { list, none, more } = this.#parts;
    this.#api = api;
    this.#query = query;
    this.#rows = new Rows(list, () => new MemoryRow({ api, onChange, holder }));
    none.textContent = whenEmpty;
    more.addEventListener("click", () => {
      this.#pages += 1;
      this.refresh();
    });
  }

  async refresh() {
    const { none, more, loadProblem } = this.#parts;
    const read = ++this.#reads;
    try {
      const { memories, hasMore } = await this.#api.readMemories(this.#query, this.#pages);
      // A slow answer must not overwrite a newer one.
      if (read !== this.#reads) return;
      this.#rows.show(memories);
      none.hidden = memories.length > 0;
      more.hidden = !hasMore;
      showText(loadProblem, "");
    } catch (error) {
      showText(loadProblem, error.message);
    }
  }
}
