import { cloneTemplate, findParts, showText } from "../../dom.js";
import { RowTools } from "./row-tools.js";

/** One memory, as its gist or in full, with its tools. */
export class MemoryRow {
  element = cloneTemplate("memory-template");
  #parts = findParts(this.element);
  #tools;
  #memory;
  #inFull = null;

  /** `onChange` reads again whatever a change to the memory may have touched. */
  constructor({ api, onChange }) {
    const { expand, pin, forget, restore } = this.#parts;
    const change = (changes) => api.changeMemory(this.#memory.id, changes);
    this.#tools = new RowTools(this.#parts, onChange);
    this.#tools.onPress(pin, () => change({ pinned: !this.#memory.pinned }));
    this.#tools.onPress(forget, () => api.forgetMemory(this.#memory.id));
    this.#tools.onPress(restore, () => api.restoreMemory(this.#memory.id));
    this.#tools.onCorrect({
      label: "Text of this memory",
      getCurrent: () => this.#memory,
      save: (_, text) => change({ text }),
    });
    expand.addEventListener("click", () => {
      this.#inFull = !this.#inFull;
      this.show(this.#memory);
    });
  }

  get isEditing() {
    return this.#tools.isEditing;
  }

  show(memory) {
    const { when, pinned, why, words, expand, pin, correct, forget, restore } = this.#parts;
    const gist = memory.gist || memory.line;
    this.#memory = memory;
    // What a search matched may be a detail that the gist leaves out.
    this.#inFull ??= "why" in memory;

    showText(when, [`Turn ${memory.position}`, memory.place].filter(Boolean).join(" · "));
    showText(why, memory.why && `Found: ${memory.why}`);
    showText(words, this.#inFull ? memory.line : gist);
    showText(expand, this.#inFull ? "Gist" : "Full words");
    showText(pin, memory.pinned ? "Unpin" : "Pin");
    expand.hidden = gist === memory.line;
    pinned.hidden = !memory.pinned;
    pin.hidden = correct.hidden = forget.hidden = memory.forgotten;
    restore.hidden = !memory.forgotten;
  }
}
