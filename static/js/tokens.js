import { gettext } from "./i18n.js";
import { confirmAction } from "./play/confirm.js";

// A new token is shown in the answer to a POST, which a reload would send again to make another.
history.replaceState(null, "", location.href);

for (const form of document.querySelectorAll("form[data-revokes]")) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const confirmed = await confirmAction({
      question: gettext("Revoke “%(name)s”?", { name: form.dataset.revokes }),
      detail: gettext("Whatever uses it is shut out at once, and it can't be brought back."),
      verb: gettext("Revoke"),
    });
    if (confirmed) form.submit();
  });
}
