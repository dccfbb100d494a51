import { findParts, showText } from "../../dom.js";
import { CharacterPage } from "../cast/character-page.js";
import { runNewcomerForm } from "../cast/newcomer-form.js";
import { PlaceRow } from "../cast/place-row.js";
import { ProfilePicker } from "../cast/profile-picker.js";
import { Rows } from "../journal/rows.js";

/** Everyone in the adventure, place by place, or else one character's page. */
export class CastView {
  #parts;
  #context;
  #places;
  #profiles;
  #page = null;

  /** `context` has the page's `api`, `scene` and `conversation`, and what its buttons do. */
  constructor(root, context) {
    const { api, scene, conversation, goTo } = context;
    this.#parts = findParts(root);
    this.#context = context;
    const onChoose = (slug) => this.show(slug);
    const createRow = (place) => new PlaceRow({ onGo: () => goTo(place), onChoose });
    this.#places = new Rows(this.#parts.places, createRow);
    this.#profiles = new ProfilePicker(this.#parts.profileForm, context);
    runNewcomerForm(this.#parts.newcomerForm, {
      api,
      onMade: (slug) => scene.refresh().then(() => this.show(slug)),
    });
    scene.addEventListener("change", () => this.#draw());
    conversation.addEventListener("change", () => this.#page?.refresh());
  }

  /** Show the character with that slug, or for null everyone. With neither, stay as it was. */
  show(slug = this.#page?.slug) {
    const { everyone, character: holder } = this.#parts;
    const character = this.#context.scene.find(slug);
    const isNew = character?.slug !== this.#page?.slug;
    if (isNew) {
      const onBack = () => this.show(null);
      this.#page = character && new CharacterPage(character, { ...this.#context, onBack });
      holder.replaceChildren(this.#page?.element ?? "");
    }
    everyone.hidden = Boolean(character);
    this.#draw();
    if (isNew) (this.#page ?? everyone).focus();
    (this.#page ?? this.#profiles).refresh();
  }

  #draw() {
    const { scene, conversation, api } = this.#context;
    const away = scene.cast.filter(({ here }) => !here);
    const others = scene.places.filter((name) => name !== scene.place);
    const places = [
      { name: scene.place, people: scene.present, isHere: true },
      ...others.map((name) => ({
        name,
        people: away.filter(({ place }) => place === name),
        isHere: false,
        canGo: !api.isChat,
        isIdle: conversation.isIdle,
      })),
    ];
    this.#places.show(places, ({ name }) => name);
    this.#parts.nobody.hidden = scene.cast.length > 0;
    showText(this.#parts.loadProblem, scene.loadError?.message);
    const character = scene.find(this.#page?.slug);
    if (character) this.#page.show(character);
  }
}
