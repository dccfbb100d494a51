import { findParts, showText } from "../../dom.js";

/** Who the player is in this adventure, and the profiles that they could be instead. */
export class ProfilePicker {
  #api;
  #parts;

  constructor(form, { api, scene }) {
    this.#api = api;
    this.#parts = findParts(form);
    const { you, profile, profileProblem } = this.#parts;
    scene.addEventListener("change", () => {
      const { name, pronouns, appearance } = scene.player ?? {};
      showText(you, [name, pronouns, appearance].filter(Boolean).join(" · "));
    });
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      showText(profileProblem, "");
      await api.pickProfile(profile.value).catch(({ message }) => showText(profileProblem, message));
      scene.refresh();
    });
  }

  async refresh() {
    const { profile, profileChoice, profileProblem } = this.#parts;
    try {
      const profiles = await this.#api.readProfiles();
      profile.replaceChildren(...profiles.map(({ id, name }) => new Option(name, id)));
      profileChoice.hidden = profiles.length === 0;
      showText(profileProblem, "");
    } catch (error) {
      showText(profileProblem, error.message);
    }
  }
}
