import { cloneTemplate, findParts } from "../../dom.js";
import { showPortrait } from "../cast/portrait.js";
import { describeHow, describeReach, describeStance } from "./wording.js";

/** A row that says what the map shows of one character. */
export function createHearerRow() {
  const element = cloneTemplate("hearer-template");
  const parts = findParts(element);
  return {
    element,
    show({ hearer, news, character = { name: hearer.npc } }) {
      showPortrait(parts.portrait, character);
      parts.name.textContent = character.name;
      parts.how.textContent = describeHow(hearer, news);
      parts.stance.textContent = describeStance(hearer);
      parts.stance.dataset.stance = hearer.stance;
    },
  };
}

/** A row that puts its piece of news on the map. */
export function createNewsRow(onChoose) {
  const element = cloneTemplate("talk-template");
  const parts = findParts(element);
  return {
    element,
    show({ news, isChosen }) {
      parts.words.textContent = news.text;
      parts.reach.textContent = describeReach(news);
      parts.choose.ariaCurrent = String(isChosen);
      parts.choose.onclick = () => onChoose(news);
    },
  };
}
