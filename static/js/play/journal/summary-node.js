import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext, translateMessage } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { MemoryRow } from "./memory-row.js";
import { RowTools } from "./row-tools.js";
import { Rows } from "./rows.js";

export const NOT_WRITTEN = gettext("This part of the story has no summary yet. Try again once it has one.");

export const getBlockKey = ({ level, start }) => `${level}:${start}`;

/** A scene, a chapter or more: its summary, and once opened what it was written from. */
export class SummaryNode {
  element = cloneTemplate("summary-template");
  entry = null;
  isOpen = false;
  #parts = findParts(this.element);
  #tools;
  #children;
  #memories;

  constructor({ api, onChange, findNode }) {
    const { toggle, pin, rewrite, children, memories } = this.#parts;
    const change = (changes) => api.changeSummary(this.#requireSummary().id, changes);
    this.#children = new Rows(children, findNode);
    this.#memories = new Rows(memories, () => new MemoryRow({ api, onChange }));

    this.#tools = new RowTools(this.#parts, onChange);
    this.#tools.onPress(pin, () => change({ pinned: !this.entry.summary.pinned }));
    this.#tools.onPress(rewrite, async () => {
      const { id, pinned } = this.entry.summary;
      if (!pinned || (await confirmRewrite())) await api.discardSummary(id);
    });
    this.#tools.onCorrect({
      label: gettext("Text of this summary"),
      getCurrent: () => this.entry.summary ?? {},
      save: (_, text) => change({ text }),
    });
    toggle.addEventListener("click", () => {
      this.#setOpen(!this.isOpen);
      if (this.isOpen) onChange();
    });
  }

  /** Whether words are being typed here, or anywhere inside. */
  get isEditing() {
    return this.element.querySelector("form") !== null;
  }

  /** `entry.branch` is what it holds, if that was read. A node that starts with one starts open. */
  show(entry) {
    const { title, span, pinned, words, unwritten, tools, pin } = this.#parts;
    const { summary, branch, start, end } = entry;
    if (!this.entry) this.#setOpen(Boolean(branch));
    this.entry = entry;

    this.element.ariaLabel = translateMessage(entry.title);
    showText(title, translateMessage(entry.title));
    showText(span, summary ? gettext("Turns %(start)s–%(end)s", { start, end: end - 1 }) : gettext("From turn %(start)s", { start }));
    showText(words, summary?.text);
    showText(pin, summary?.pinned ? gettext("Unpin") : gettext("Pin"));
    pinned.hidden = !summary?.pinned;
    unwritten.hidden = Boolean(summary);
    tools.hidden = !summary;
    if (!branch) return;
    this.#children.show(branch.entries, getBlockKey);
    this.#memories.show(branch.memories);
  }

  #setOpen(isOpen) {
    this.isOpen = isOpen;
    this.#parts.toggle.ariaExpanded = String(isOpen);
    this.#parts.branch.hidden = !isOpen;
  }

  #requireSummary() {
    if (!this.entry.summary) throw new Error(NOT_WRITTEN);
    return this.entry.summary;
  }
}

function confirmRewrite() {
  return confirmAction({
    question: gettext("Write this summary again?"),
    detail: gettext("The words that you pinned or corrected go for good."),
    verb: gettext("Write again"),
  });
}
