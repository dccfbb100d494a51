import { cloneTemplate, findParts, onPress, setAvailable, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { Rows } from "../journal/rows.js";
import { PersonRow } from "./person-row.js";

/** A place, those who are at it, and the way there. */
export class PlaceRow {
  element = cloneTemplate("place-template");
  #parts = findParts(this.element);
  #people;

  constructor({ onGo, onChoose }) {
    this.#people = new Rows(this.#parts.people, (slug) => new PersonRow(() => onChoose(slug)));
    onPress(this.#parts.go, onGo);
  }

  show({ name, people, isHere, canGo, isIdle }) {
    const { title, here, go } = this.#parts;
    showText(title, name || gettext("With you"));
    here.hidden = !isHere;
    go.hidden = isHere || !canGo;
    go.ariaLabel = gettext("Go to %(name)s", { name });
    setAvailable(go, isIdle);
    this.#people.show(people, ({ slug }) => slug);
  }
}
