import { cloneTemplate, findParts, isComposing, showText } from "../dom.js";
import { gettext } from "../i18n.js";

const CHANGED_ELSEWHERE = gettext("This turn was changed elsewhere. Save again to replace that change.");

/** Edit a text in place. Resolves once it is saved or cancelled; a failure or `false` from `save` keeps the text. */
export function openTextEditor(container, { label, getCurrent, save }) {
  const form = cloneTemplate("text-editor-template");
  const { text, cancel, error } = findParts(form);
  let base = getCurrent();
  text.ariaLabel = label;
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
        if (text.value === getCurrent().text || (await save(base, text.value)) !== false) close();
      } catch (failure) {
        const isSame = base.revision === getCurrent().revision;
        showText(error, isSame ? failure.message : CHANGED_ELSEWHERE);
        base = getCurrent();
      }
    });
  });
}
