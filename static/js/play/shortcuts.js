import { isComposing } from "../dom.js";

/** Press the visible control whose `aria-keyshortcuts` names the keys, so the two never differ. */
export function listenForShortcuts() {
  document.addEventListener("keydown", (event) => {
    if (event.defaultPrevented || event.metaKey || isComposing(event)) return;
    if (document.querySelector("dialog[open]")) return;
    // By character and not by position, so that Option and AltGr still type accented letters.
    const keys = event.altKey ? `Alt+${event.key.toUpperCase()}` : event.key;
    const control = document.querySelector(`[aria-keyshortcuts="${CSS.escape(keys)}"]`);
    if (!control?.checkVisibility()) return;
    event.preventDefault();
    control.click();
  });
}
