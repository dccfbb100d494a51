import { findParts, showText } from "../../dom.js";
import { gettext, language } from "../../i18n.js";

const moment = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "short" });

/** Run a field that shows a secret to copy. Returns a function that shows one, or with none hides it. */
export function runCopyField(root) {
  const { secret, copy, expiry } = findParts(root);
  secret.addEventListener("focus", () => secret.select());
  copy.addEventListener("click", async () => {
    secret.select();
    // The clipboard API is missing on plain HTTP, which is how friends reach a home server.
    const isCopied = await navigator.clipboard?.writeText(secret.value).then(() => true, () => false);
    copy.textContent = isCopied || document.execCommand("copy") ? gettext("Copied") : gettext("Copy");
  });

  return (text, expiresAt) => {
    root.hidden = !text;
    secret.value = text ?? "";
    if (!text) return;
    copy.textContent = gettext("Copy");
    showText(expiry, expiresAt && gettext("It works until %(time)s, and is shown only now.", { time: moment.format(new Date(expiresAt)) }));
    copy.focus();
  };
}
