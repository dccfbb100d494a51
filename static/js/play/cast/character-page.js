import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext, translateMessage } from "../../i18n.js";
import { buildBridges } from "../bridges/section.js";
import { MemoryList } from "../journal/memory-list.js";
import { watchUpkeep } from "../upkeep-watch.js";
import { GrowthList } from "./growth.js";
import { Notebooks } from "./notebooks.js";
import { showPortrait } from "./portrait.js";
import { runVoiceControls } from "./voice-controls.js";

function describeReason({ is_hearsay, trust_shift, text }) {
  if (trust_shift > 0) {
    return is_hearsay
      ? gettext("Thinks better of you for what they heard: %(text)s", { text })
      : gettext("Thinks better of you for this: %(text)s", { text });
  }
  return is_hearsay
    ? gettext("Thinks worse of you for what they heard: %(text)s", { text })
    : gettext("Thinks worse of you for this: %(text)s", { text });
}

/** One character: how they are, the ways to talk to them, and what they remember of the player. */
export class CharacterPage {
  element = cloneTemplate("character-template");
  #parts = findParts(this.element);
  #readUpkeep;
  #drawVoice;
  #view;

  /** `address(mode, slug)` turns the composer to them. See also `runVoiceControls`. */
  constructor(character, context) {
    const { api, conversation, address, onBack } = context;
    const { back, say, whisper, chat, memoryViews, memorySearch, memoryPage } = this.#parts;
    const { search, filter } = memorySearch.elements;
    const { slug, name } = character;
    this.slug = slug;
    this.#readUpkeep = watchUpkeep(api, () => this.refresh());
    back.addEventListener("click", onBack);
    say.addEventListener("click", () => address("say", slug));
    whisper.addEventListener("click", () => address("whisper", slug));
    this.#drawVoice = runVoiceControls(this.#parts, slug, context);
    chat.href = api.locateChat(slug);
    this.#parts.chatApps?.append(buildBridges(slug, api));

    // Forgetting also marks the replies that rested on it, and may change a mood.
    const shared = { api, onChange: () => conversation.refresh() };
    const createTimeline = () => {
      const narrowing = Object.fromEntries(new URLSearchParams(filter.value));
      // What is forgotten is out of recall's reach, so it can be listed but not searched.
      search.disabled = "forgotten" in narrowing;
      if (search.value.trim() && !search.disabled) narrowing.search = search.value;
      const isAll = Object.keys(narrowing).length === 0;
      const whenEmpty = isAll ? gettext("%(name)s remembers nothing of you.", { name }) : gettext("No memory matches that.");
      const query = { npc: slug, mine: true, ...narrowing };
      return new MemoryList(query, { ...shared, whenEmpty, holder: name });
    };
    const creators = {
      timeline: createTimeline,
      notebooks: () => new Notebooks(slug, shared),
      growth: () => new GrowthList(character, shared),
    };
    const showChosen = () => {
      const chosen = memoryViews.elements.view.value;
      memorySearch.hidden = chosen !== "timeline";
      this.#view = creators[chosen]();
      memoryPage.replaceChildren(this.#view.element);
      this.refresh();
    };
    memoryViews.addEventListener("change", showChosen);
    filter.addEventListener("change", showChosen);
    search.addEventListener("input", () => search.value || showChosen());
    memorySearch.addEventListener("submit", (event) => {
      event.preventDefault();
      showChosen();
    });
    showChosen();
  }

  show(character) {
    const { portrait, name, standing, feeling, say, whisper } = this.#parts;
    showPortrait(portrait, character);
    showText(name, character.name);
    showText(standing, [character.archetype, character.here ? gettext("here") : character.place].join(" · "));
    showText(feeling, gettext("Seems %(mood)s, and %(trust)s.", { mood: translateMessage(character.mood), trust: translateMessage(character.trust) }));
    showText(this.#parts.reasons, character.reasons.map(describeReason).join("\n"));
    say.hidden = whisper.hidden = !character.here;
    this.#drawVoice();
  }

  focus() {
    this.#parts.name.focus();
  }

  /** Read the memory again, if it is in sight. */
  async refresh() {
    if (!this.element.checkVisibility()) return;
    const hadFocus = this.element.contains(document.activeElement);
    // Upkeep is read first: if none is pending, what is read next is final.
    await this.#readUpkeep();
    await this.#view.refresh();
    // The button that was pressed may have gone with its row.
    if (hadFocus && document.activeElement === document.body) {
      this.#parts.memoryPage.focus({ preventScroll: true });
    }
  }
}
