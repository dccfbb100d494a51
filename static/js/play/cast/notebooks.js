import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { RowTools } from "../journal/row-tools.js";
import { Rows } from "../journal/rows.js";

/** The five notebooks that a character keeps for the player, and the lines struck out of them. */
export class Notebooks {
  element = cloneTemplate("notebooks-template");
  #parts = findParts(this.element);
  #api;
  #npc;
  #books;
  #reads = 0;

  constructor(npc, { api, onChange }) {
    this.#api = api;
    this.#npc = npc;
    this.#parts.download.href = api.locateNotebooks(npc);
    this.#books = [...this.element.querySelectorAll("[data-notebook]")].map((list) => [
      list.dataset.notebook,
      new Rows(list, () => new NoteRow({ api, onChange })),
    ]);
  }

  async refresh() {
    const read = ++this.#reads;
    try {
      const reads = [false, true].map((forgotten) => this.#api.readNotes(this.#npc, forgotten));
      const notes = (await Promise.all(reads)).flat();
      // A slow answer must not overwrite a newer one.
      if (read !== this.#reads) return;
      for (const [name, rows] of this.#books) {
        rows.show(notes.filter((note) => name === (note.forgotten ? "forgotten" : note.notebook)));
      }
      showText(this.#parts.loadProblem, "");
    } catch (error) {
      showText(this.#parts.loadProblem, error.message);
    }
  }
}

class NoteRow {
  element = cloneTemplate("note-template");
  #parts = findParts(this.element);
  #note;

  constructor({ api, onChange }) {
    const change = ({ id, forgotten }) => (forgotten ? api.restoreNote(id) : api.forgetNote(id));
    new RowTools(this.#parts, onChange).onPress(this.#parts.strike, () => change(this.#note));
  }

  show(note) {
    const { words, strike } = this.#parts;
    this.#note = note;
    showText(words, note.hidden ? gettext("Hidden: it tells of one of the world's secrets.") : note.text);
    showText(strike, note.forgotten ? gettext("Restore") : gettext("Forget"));
  }
}
