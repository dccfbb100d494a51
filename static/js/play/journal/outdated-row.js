import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext, translateMessage } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { RowTools } from "./row-tools.js";
import { NOT_WRITTEN } from "./summary-node.js";

/** A pinned summary whose turns have changed, beside the one that took its place. */
export class OutdatedRow {
  element = cloneTemplate("outdated-template");
  #parts = findParts(this.element);
  #outdated;

  constructor({ api, onChange }) {
    const tools = new RowTools(this.#parts, onChange);
    tools.onPress(this.#parts.keep, async () => {
      const { id, text, successor } = this.#outdated;
      if (!successor) throw new Error(NOT_WRITTEN);
      // In this order, a failure between the two loses no words.
      await api.changeSummary(successor.id, { text, pinned: true });
      await api.discardSummary(id);
    });
    tools.onPress(this.#parts.discard, async () => {
      const confirmed = await confirmAction({
        question: gettext("Discard these words?"),
        detail: gettext("They go for good, and the new summary stays."),
        verb: gettext("Discard"),
      });
      if (confirmed) await api.discardSummary(this.#outdated.id);
    });
  }

  show(outdated) {
    const { title, words, successor } = this.#parts;
    this.#outdated = outdated;
    showText(title, gettext("%(title)s has changed since you pinned it", { title: translateMessage(outdated.title) }));
    showText(words, outdated.text);
    showText(successor, outdated.successor?.text ?? gettext("Not written yet."));
  }
}
