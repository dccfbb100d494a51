import { build, cloneTemplate, findParts, showText } from "../../dom.js";
import { formatPercent, gettext } from "../../i18n.js";
import { confirmRisk } from "../corrections.js";
import { RowTools } from "./row-tools.js";

/** One memory, as its gist or in full, with its tools. */
export class MemoryRow {
  element = cloneTemplate("memory-template");
  #parts = findParts(this.element);
  #tools;
  #memory;
  #holder;
  #inFull = null;

  /** `onChange` reads again whatever a change may have touched. `holder` names who remembers. */
  constructor({ api, onChange, holder }) {
    this.#holder = holder;
    const { expand, pin, forget, restore } = this.#parts;
    const change = (changes) => api.changeMemory(this.#memory.id, changes);
    const agree = async (verb) => confirmRisk(await api.readMemory(this.#memory.id), verb);
    this.#tools = new RowTools(this.#parts, onChange);
    this.#tools.onPress(pin, () => change({ pinned: !this.#memory.pinned }));
    this.#tools.onPress(forget, async () => (await agree(gettext("Forget"))) && api.forgetMemory(this.#memory.id));
    this.#tools.onPress(restore, async () => (await agree(gettext("Restore"))) && api.restoreMemory(this.#memory.id));
    this.#tools.onCorrect({
      label: gettext("Text of this memory"),
      getCurrent: () => this.#memory,
      save: async (_, text) => (await agree(gettext("Save"))) && change({ text }),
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
    const gist = memory.short_line;
    this.#memory = memory;
    this.element.toggleAttribute("data-private", memory.private);
    // What a search matched may be a detail that the gist leaves out.
    this.#inFull ??= "why" in memory;

    showText(when, describeOrigin(memory).filter(Boolean).join(" · "));
    this.#showChain(memory.chain);
    showText(why, memory.why && gettext("Found: %(why)s", { why: memory.why }));
    showText(words, this.#inFull ? memory.line : gist);
    showText(expand, this.#inFull ? gettext("Gist") : gettext("Full words"));
    showText(pin, memory.pinned ? gettext("Unpin") : gettext("Pin"));
    expand.hidden = gist === memory.line;
    pinned.hidden = !memory.pinned;
    pin.hidden = correct.hidden = forget.hidden = memory.forgotten;
    restore.hidden = !memory.forgotten;
  }

  #showChain(tellers) {
    const { chain } = this.#parts;
    const names = tellers.length ? [...tellers.map(({ name }) => name), this.#holder] : [];
    chain.replaceChildren(...names.map((name) => build("li", {}, build("bdi", {}, name))));
    chain.hidden = names.length === 0;
  }
}

function describeOrigin({ origin, confidence, position, place, turn, private: isPrivate }) {
  if (origin === "rumor") return [gettext("Rumor"), gettext("%(percent)s sure", { percent: formatPercent(confidence) })];
  if (turn === null) return [origin === "read" ? gettext("Read") : gettext("Added"), place];
  return [isPrivate ? gettext("In private") : gettext("Turn %(position)s", { position }), place];
}
