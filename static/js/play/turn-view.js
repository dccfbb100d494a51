import { cloneTemplate, findParts, showText } from "../dom.js";
import { gettext } from "../i18n.js";
import { showByline } from "./cast/byline.js";
import { buildReceipts } from "./receipts.js";
import { buildFirings } from "./firings.js";
import { buildChanges } from "./sheet-changes.js";
import { openTextEditor } from "./text-editor.js";
import { renderTurn } from "./turn-text.js";

const MODE_LABELS = {
  opening: gettext("Opening"),
  do: gettext("Your action"),
  say: gettext("Your words"),
  whisper: gettext("Your whisper"),
  story: gettext("Your narration"),
  reply: gettext("Narrator"),
  ooc: gettext("You, out of character"),
  ooc_reply: gettext("Narrator, out of character"),
};
const ACTION_MODES = ["do", "say", "whisper", "story"];
const OOC_NOTE = gettext("Out of character. No character or other player hears this.");
const ECHO_NOTE = gettext("This rests on something forgotten or held, so it has left the prompts.");
const HELD_NOTE = gettext("Held: nobody in the story knows of this unless a moderator approves it.");
const REJECTED_NOTE = gettext("Rejected by a moderator: nobody in the story knows of this.");

/** One turn on the page, with its tools. */
export class TurnView {
  element = cloneTemplate("turn-template");
  isEditing = false;
  #parts = findParts(this.element);
  #turn = null;
  #takeBack;

  constructor(commands) {
    const { edit, inspect, fork, erase, report, remember, forget } = this.#parts;
    remember.addEventListener("click", () => commands.remember(this.#turn));
    forget.addEventListener("click", () => commands.forget(this.#turn));
    this.#takeBack = (request) => {
      this.element.focus({ preventScroll: true });
      commands.takeBack(this.#turn, request);
    };
    this.#parts.listen.addEventListener("click", () => commands.listen(this.#turn));
    edit.addEventListener("click", () => this.#edit(commands));
    inspect.addEventListener("click", () => commands.inspect(this.#turn));
    fork.addEventListener("click", () => commands.fork(this.#turn));
    erase.addEventListener("click", () => commands.erase(this.#turn));
    report.addEventListener("click", () => commands.report(this.#turn));
    this.setTabStop(false);
  }

  /** `character` is the one who spoke it or was addressed. In a shared story, actions are signed. */
  show(turn, { character, isShared, isChat }) {
    const isSpeech = turn.mode === "reply" && turn.npc !== null;
    const aside = isSpeech && turn.private ? gettext("Only you hear this.") : "";
    const isAction = ACTION_MODES.includes(turn.mode);
    const isTheirs = isAction && turn.player !== null && !turn.mine;
    const isBare = turn.as_typed || (isAction && isChat);
    const isSigned = isAction && !turn.veiled && (isTheirs || isShared || isBare);
    const isAsTyped = isTheirs || isBare;
    if (isSigned) showByline(this.#parts, { name: turn.speaker }, isAsTyped ? describeManner(turn) : "");
    else showByline(this.#parts, isSpeech && (character ?? { name: turn.speaker }), turn.emote, turn.sprite);
    const whyLeftOut = (turn.rejected && REJECTED_NOTE) || (turn.held && HELD_NOTE) || (turn.echo && ECHO_NOTE);
    showText(this.#parts.note, whyLeftOut || aside || (turn.mode === "ooc_reply" && OOC_NOTE));
    this.element.toggleAttribute("data-whispered", turn.private && !turn.mode.startsWith("ooc"));
    this.element.toggleAttribute("data-as-typed", isBare);
    this.element.toggleAttribute("data-veiled", turn.veiled);
    this.element.toggleAttribute("data-echo", Boolean(whyLeftOut));

    const unchanged = turn.line === this.#turn?.line && turn.html === this.#turn.html;
    if (JSON.stringify(turn.changes) !== JSON.stringify(this.#turn?.changes)) {
      this.#parts.changes.replaceChildren(...buildChanges(turn.changes));
    }
    if (JSON.stringify(turn.notes) !== JSON.stringify(this.#turn?.notes)) {
      this.#parts.receipts.replaceChildren(...buildReceipts(turn.notes, turn.commandable && this.#takeBack));
      this.setTabStop(this.element.tabIndex === 0);
    }
    if (JSON.stringify(turn.triggers) !== JSON.stringify(this.#turn?.triggers)) {
      this.#parts.firings.replaceChildren(...buildFirings(turn.triggers));
    }
    this.#turn = turn;
    this.#parts.remember.hidden = this.#parts.forget.hidden = !turn.commandable;
    this.#parts.inspect.hidden = !turn.inspectable;
    this.#parts.edit.hidden = this.#parts.erase.hidden = !turn.editable;
    this.#parts.report.hidden = turn.veiled;
    if (unchanged) return;
    this.element.dataset.mode = turn.mode;
    this.element.ariaLabel = isSpeech || isTheirs ? turn.speaker : (MODE_LABELS[turn.mode] ?? turn.speaker);
    this.#parts.prose.replaceChildren(...renderTurn(isAsTyped ? { ...turn, line: isBare ? turn.text : phraseTheirs(turn) } : turn));
  }

  setTabStop(isStop) {
    for (const element of [this.element, ...this.#parts.receipts.querySelectorAll("button"), ...this.#parts.tools.children]) {
      element.tabIndex = isStop ? 0 : -1;
    }
  }

  async #edit(commands) {
    const { prose, tools } = this.#parts;
    this.isEditing = prose.hidden = tools.hidden = true;
    await openTextEditor(this.element, {
      label: gettext("Text of this turn"),
      getCurrent: () => this.#turn,
      save: commands.edit,
    });
    this.isEditing = prose.hidden = tools.hidden = false;
    this.element.focus({ preventScroll: true });
    commands.refresh();
  }
}

function describeManner({ mode, addressee }) {
  if (mode !== "whisper") return addressee ? gettext("to %(addressee)s", { addressee }) : "";
  return addressee ? gettext("whispering to %(addressee)s", { addressee }) : gettext("whispering");
}

/** Under its player's name, an action reads as it was typed. */
function phraseTheirs({ mode, text, veiled }) {
  const isSpoken = ["say", "whisper"].includes(mode) && !veiled;
  return isSpoken && !/^["“]/.test(text) ? `"${text}"` : text;
}
