import { cloneTemplate, findParts, isComposing, showText } from "../dom.js";

const CHANGED_ELSEWHERE = "This turn was changed elsewhere. Save again to replace that change.";

/** Edit a turn in place. Resolves once it is saved or cancelled; a failure keeps the text. */
export function openTurnEditor(container, { getTurn, save }) {
  const form = cloneTemplate("turn-editor-template");
  const { text, cancel, error } = findParts(form);
  let base = getTurn();
  text.value = base.text;
  container.append(form);
  text.focus();

  form.addEventListener("keydown", (event) => {
    if (isComposing(event)) return;
    if (event.key === "Escape") cancel.click();
    else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    else return;
    event.preventDefault();
  });

  return new Promise((resolve) => {
    const close = () => resolve(form.remove());
    cancel.addEventListener("click", close);
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      try {
        if (text.value !== getTurn().text) await save(base, text.value);
        close();
      } catch (failure) {
        showText(error, base.revision === getTurn().revision ? failure.message : CHANGED_ELSEWHERE);
        base = getTurn();
      }
    });
  });
}
