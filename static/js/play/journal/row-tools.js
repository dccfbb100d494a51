import { showText } from "../../dom.js";
import { openTextEditor } from "../text-editor.js";

/** Runs a row's buttons: one change at a time, with a refusal shown in the row. */
export class RowTools {
  isEditing = false;
  #parts;
  #onChange;
  #running = false;

  constructor(parts, onChange) {
    this.#parts = parts;
    this.#onChange = onChange;
  }

  onPress(button, change) {
    button.addEventListener("click", async () => {
      if (this.#running) return;
      this.#running = true;
      showText(this.#parts.problem, "");
      await change().catch((error) => showText(this.#parts.problem, error.message));
      await this.#onChange();
      this.#running = false;
    });
  }

  /** Put an editor in place of the row's words when Correct is pressed. */
  onCorrect(options) {
    const { correct, reading, editing } = this.#parts;
    // Not through `onPress`, which would ignore a press made just as the editor closes.
    correct.addEventListener("click", async () => {
      this.isEditing = reading.hidden = true;
      await openTextEditor(editing, options);
      this.isEditing = reading.hidden = false;
      correct.focus();
      this.#onChange();
    });
  }
}
