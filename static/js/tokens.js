import { confirmAction } from "./play/confirm.js";

// A new token is shown in the answer to a POST, which a reload would send again to make another.
history.replaceState(null, "", location.href);

for (const form of document.querySelectorAll("form[data-revokes]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const confirmed = await confirmAction({
      question: `Revoke “${form.dataset.revokes}”?`,
      detail: "Whatever uses it is shut out at once, and it can't be brought back.",
      verb: "Revoke",
    });
    if (confirmed) form.submit();
  });
}
