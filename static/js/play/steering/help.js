import { build, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";

/** Return functions that ask for suggestions, or for a whole post. Neither sends anything. */
export function runHelp(parts, { api, conversation, draft, turnComposer }) {
  let newestRequest = 0;
  let ownWords = "";
  let filledWords = "";
  let lastActionId;

  function show(status, suggestions = []) {
    parts.help.hidden = !status;
    parts.helpStatus.textContent = status;
    parts.suggestions.replaceChildren(...suggestions);
    parts.restoreDraft.hidden = true;
  }

  function close() {
    newestRequest += 1;
    show("");
  }

  function fill(text, mode) {
    if (draft.text !== filledWords) ownWords = draft.text;
    filledWords = text;
    draft.change({ text });
    turnComposer(mode, draft.to);
    parts.restoreDraft.hidden = !ownWords.trim();
  }

  /** An answer that comes after the player has moved on, or after a newer request, is dropped. */
  async function ask(status, call, use) {
    const mode = chooseMode();
    const request = ++newestRequest;
    showText(parts.commandError, "");
    show(status);
    try {
      const answer = await call(mode);
      if (request === newestRequest) use(answer, mode ?? draft.mode);
    } catch (error) {
      if (request !== newestRequest) return;
      close();
      showText(parts.commandError, error.message);
    }
  }

  function chooseMode() {
    if (api.isChat) return null;
    return draft.mode === "ooc" ? "do" : draft.mode;
  }

  function offer({ suggestions }, mode) {
    const buttons = suggestions.map((text) =>
      build("button", { type: "button", className: "secondary", dir: "auto", onclick: () => fill(text, mode) }, text),
    );
    show(gettext("Choose one, then edit or send it."), buttons);
    if (document.activeElement === parts.steeringToggle) buttons[0].focus();
  }

  function take({ text }, mode) {
    show(gettext("Edit it or send it."));
    fill(text, mode);
  }

  parts.restoreDraft.addEventListener("click", () => {
    draft.change({ text: ownWords });
    turnComposer(draft.mode, draft.to);
    close();
  });
  parts.closeHelp.addEventListener("click", () => {
    parts.steeringToggle.focus();
    close();
  });
  parts.help.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    parts.closeHelp.click();
  });
  conversation.addEventListener("change", () => {
    if (!conversation.status) return;
    const id = conversation.turns.findLast(({ mine, mode }) => mine && mode !== "reply")?.id ?? null;
    if (lastActionId !== undefined && id !== lastActionId) close();
    lastActionId = id;
  });

  // Asked again, it starts from the player's own words and not from its last try.
  const readNotes = () => (draft.text && draft.text === filledWords ? ownWords : draft.text);
  return {
    suggest: () => ask(gettext("Thinking of ideas…"), (mode) => api.suggest({ mode }), offer),
    write: () => ask(gettext("Writing…"), (mode) => api.writeForMe({ mode, text: readNotes() }), take),
  };
}
