import { build } from "../../dom.js";
import { renderTurn } from "../turn-text.js";
import { castVoice, findLanguage, NARRATOR } from "./casting.js";

const STORAGE_KEY = "hearsay:read-aloud";
const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" });

/** Reads each new reply aloud with the browser's own speech, once the player has switched it on. */
export class Reader {
  isPossible = "speechSynthesis" in window;
  #page;
  #hush;
  #conversation;
  /** The ids of the turns that have been on the page, or null before it has loaded. */
  #seen = null;
  /** The turn of each sentence that is being said or is waiting to be. */
  #queue = new Map();

  constructor(page, { hush }, conversation) {
    this.#page = page;
    this.#hush = hush;
    this.#conversation = conversation;
    if (!this.isPossible) return;
    this.isOn = localStorage.getItem(STORAGE_KEY) === "true";
    conversation.addEventListener("change", () => this.#follow());
    hush.addEventListener("click", () => this.stop());
    page.addEventListener("keydown", ({ key }) => key === "Escape" && this.stop());
    window.addEventListener("pagehide", () => this.stop());
  }

  get isOn() {
    return this.#page.hasAttribute("data-aloud");
  }

  set isOn(isOn) {
    this.#page.toggleAttribute("data-aloud", isOn);
    localStorage.setItem(STORAGE_KEY, isOn);
    this.stop();
  }

  get language() {
    return findLanguage(this.#conversation.turns);
  }

  /** Read one turn now, in place of whatever is being read. */
  read(turn) {
    this.stop();
    this.#enqueue(turn);
  }

  /** Let the player hear a speaker's voice. */
  sample(speaker) {
    this.stop();
    this.#say(speaker.label ?? speaker.name, speaker, null);
  }

  stop() {
    if (this.#queue.size) speechSynthesis.cancel();
    this.#queue.clear();
    this.#hush.hidden = true;
  }

  #follow() {
    const { status, turns } = this.#conversation;
    if (!status) return;
    const ids = new Set(turns.map(({ id }) => id));
    // What was undone or retried is no longer part of the story.
    if ([...this.#queue.values()].some((id) => id !== null && !ids.has(id))) this.stop();
    if (this.#seen && this.isOn && !document.hidden) {
      // Earlier turns that were only now loaded stand before those that were seen.
      const fresh = turns.slice(turns.findLastIndex(({ id }) => this.#seen.has(id)) + 1);
      for (const turn of fresh) if (turn.mode === "reply" && !turn.veiled) this.#enqueue(turn);
    }
    this.#seen = ids;
  }

  #enqueue({ id, mode, npc, speaker, line, html }) {
    const blocks = build("div", {}, ...renderTurn({ line, html })).childNodes;
    const text = [...blocks].map((block) => block.textContent).join("\n");
    this.#say(text, mode === "reply" && npc ? { name: speaker } : NARRATOR, id);
  }

  #say(text, speaker, turnId) {
    const voice = castVoice(speaker, this.language);
    // A sentence at a time, because some voices fall silent in a long text.
    for (const { segment } of sentences.segment(text)) {
      if (!segment.trim()) continue;
      const utterance = Object.assign(new SpeechSynthesisUtterance(segment.trim()), voice);
      utterance.onend = utterance.onerror = () => {
        this.#queue.delete(utterance);
        this.#hush.hidden = this.#queue.size === 0;
      };
      this.#queue.set(utterance, turnId);
      this.#hush.hidden = false;
      speechSynthesis.speak(utterance);
    }
  }
}
