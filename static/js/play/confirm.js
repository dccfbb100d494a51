import { cloneTemplate, findParts } from "../dom.js";

/** Ask before something that can't be taken back. Resolves to whether the player agreed. */
export function confirmAction({ question, detail, verb }) {
  const dialog = cloneTemplate("confirm-template");
  const parts = findParts(dialog);
  parts.question.textContent = question;
  parts.detail.textContent = detail;
  parts.agree.textContent = verb;
  document.body.append(dialog);
  dialog.showModal();

  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === parts.agree.value);
    });
  });
}
