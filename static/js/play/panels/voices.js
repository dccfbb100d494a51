import { build, cloneTemplate, findParts } from "../../dom.js";
import { Rows } from "../journal/rows.js";
import { NARRATOR, readChoice, saveChoice, speaksLanguage } from "../voices/casting.js";

/** Switch reading aloud on, and choose who has which voice. */
export class VoicesView {
  #parts;
  #reader;
  #scene;
  #rows;

  constructor(pane, { reader, scene }) {
    this.#parts = findParts(pane);
    this.#reader = reader;
    this.#scene = scene;
    const { aloud, speakers } = this.#parts;
    this.#rows = new Rows(speakers, () => new VoiceRow(reader));
    aloud.addEventListener("change", () => {
      reader.isOn = aloud.checked;
      // A phone lets a page speak only once it has spoken in answer to a tap.
      if (aloud.checked) reader.sample(NARRATOR);
    });
    if (!reader.isPossible) return;
    speechSynthesis.addEventListener("voiceschanged", () => this.show());
    scene.addEventListener("change", () => pane.checkVisibility() && this.show());
  }

  show() {
    const { aloud, noVoices } = this.#parts;
    const { isPossible, isOn } = this.#reader;
    const hasVoices = isPossible && speechSynthesis.getVoices().length > 0;
    aloud.checked = isOn;
    aloud.disabled = !isPossible;
    noVoices.hidden = hasVoices;
    this.#rows.show(hasVoices ? [NARRATOR, ...this.#scene.cast] : [], ({ slug }) => slug);
  }
}

class VoiceRow {
  element = cloneTemplate("voice-template");
  #parts = findParts(this.element);
  #reader;
  #speaker;
  #listed = "";

  constructor(reader) {
    const { voice } = this.#parts;
    this.#reader = reader;
    voice.addEventListener("change", () => {
      saveChoice(this.#speaker, voice.value);
      reader.sample(this.#speaker);
    });
  }

  show(speaker) {
    const { name, voice, fitting, others } = this.#parts;
    const { language } = this.#reader;
    const voices = speechSynthesis.getVoices();
    this.#speaker = speaker;
    name.textContent = speaker.label ?? speaker.name;
    // Drawing the list again would close it under the player's hand.
    if (this.#listed === `${language} ${voices.length}`) return;
    this.#listed = `${language} ${voices.length}`;
    fitting.replaceChildren();
    others.replaceChildren();
    for (const each of voices) {
      const option = build("option", { value: each.voiceURI }, `${each.name} (${each.lang})`);
      (speaksLanguage(each, language) ? fitting : others).append(option);
    }
    voice.value = readChoice(speaker);
    if (voice.selectedIndex < 0) voice.value = "";
  }
}
