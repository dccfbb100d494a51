import { gettext } from "../i18n.js";

// Characters speak unprompted only to a player who is looking at the page and isn't typing.

const REPEAT_MS = 15_000;
const TYPING_REPEAT_MS = 3_000;
// A page that is left in view and untouched for this long has nobody in front of it.
const UNTOUCHED_MS = 6 * 60_000;
const SIGNS_OF_LIFE = ["pointermove", "pointerdown", "keydown", "wheel", "focus"];
const MUSING_MS = 8_000;

/** Keep the server told that the player is here. Returns a function that tells it at once. */
export function reportPresence({ composer }, { conversation, send }) {
  let opened = true;
  let typedAt = 0;
  let touchedAt = Date.now();
  const isUntouched = () => Date.now() - touchedAt > UNTOUCHED_MS;

  function report(details = {}) {
    if (document.hidden || isUntouched()) return send({ type: "away" });
    if (!conversation.status) return;
    if (opened) details.time_zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    // Only the first report that gets through ends a silence: a reconnect is no reopening.
    if (send({ type: "here", conversation: conversation.status.id, opened, ...details })) {
      opened = false;
    }
  }

  function noteTouch() {
    const isBack = isUntouched();
    touchedAt = Date.now();
    if (isBack) report();
  }

  function stopTyping() {
    typedAt = 0;
    report({ typing: false });
  }

  composer.elements.text.addEventListener("input", ({ target }) => {
    if (!target.value) return stopTyping();
    if (Date.now() - typedAt < TYPING_REPEAT_MS) return;
    typedAt = Date.now();
    report({ typing: true });
  });
  composer.addEventListener("submit", stopTyping);
  conversation.addEventListener("change", () => opened && report());
  for (const type of SIGNS_OF_LIFE) addEventListener(type, noteTouch, { passive: true });
  document.addEventListener("visibilitychange", () => {
    touchedAt = Date.now();
    report();
  });
  // A plain report would tell the other players that the typing has stopped.
  setInterval(() => Date.now() - typedAt > TYPING_REPEAT_MS && report(), REPEAT_MS);
  return () => report();
}

/** Returns a function that shows, for one quiet cycle, that a character is thinking. */
export function showMusing({ musing }, conversation) {
  let timer;
  const clear = () => (musing.textContent = "");
  conversation.addEventListener("change", clear);
  return ({ conversation: id, name }) => {
    if (id !== conversation.status?.id || !conversation.isIdle) return;
    musing.textContent = gettext("%(name)s seems lost in thought.", { name });
    clearTimeout(timer);
    timer = setTimeout(clear, MUSING_MS);
  };
}
