import { cloneTemplate, findParts, showText } from "../../dom.js";
import { translateMessage } from "../../i18n.js";
import { showPortrait } from "./portrait.js";

/** A character in a list: portrait, name and mood, on a button. */
export class PersonRow {
  element = cloneTemplate("person-template");
  #parts = findParts(this.element);

  constructor(onChoose) {
    this.#parts.choose.addEventListener("click", onChoose);
  }

  show(character) {
    const { portrait, name, mood } = this.#parts;
    showPortrait(portrait, character);
    showText(name, character.name);
    showText(mood, character.here ? translateMessage(character.mood) : character.archetype);
    this.#parts.muted.hidden = !character.isMuted;
    if (character.isMuted) mood.hidden = true;
  }
}
