import { isComposing } from "../dom.js";

/** Run the box that actions are typed in. Text leaves it only once the server has stored it. */
export function runComposer(form, { draft, commands }) {
  const { text: box, mode: modes } = form.elements;

  function showDraft() {
    box.value = draft.text;
    modes.value = draft.mode;
    showMode();
  }

  function showMode() {
    box.placeholder = [...modes].find((mode) => mode.checked).dataset.placeholder;
  }

  async function send() {
    const { text, mode, requestId } = draft;
    if (!(await commands.act({ mode, text, request_id: requestId }))) return;
    // Whatever was typed while the request was under way is the start of the next action.
    draft.change({ text: draft.text.startsWith(text) ? draft.text.slice(text.length) : draft.text });
    showDraft();
  }

  form.addEventListener("input", () => {
    draft.change({ text: box.value, mode: modes.value });
    showMode();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    box.focus();
    if (draft.text.trim()) send();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    form.requestSubmit();
  });

  showDraft();
  // On a phone, focus would raise the keyboard over the story.
  if (matchMedia("(pointer: fine)").matches) box.focus();
}
