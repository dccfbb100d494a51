import { cloneTemplate, findParts, showText } from "../dom.js";

/** Ask why a turn is reported, and `send` that. A failure shows beside the reason, which is kept. */
export function openReport(send) {
  const dialog = cloneTemplate("report-template");
  const { reason, error, cancel } = findParts(dialog);
  document.body.append(dialog);
  dialog.showModal();

  cancel.addEventListener("click", () => dialog.close());
  dialog.addEventListener("close", () => dialog.remove());
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await send(reason.value);
      dialog.close();
    } catch (failure) {
      showText(error, failure.message);
    }
  });
}
