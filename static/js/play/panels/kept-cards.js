import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { watchUpkeep } from "../upkeep-watch.js";
import { loadWhileShown } from "../while-shown.js";

/** Show the cards that the story keeps by itself, as one mind knows them, for the owner to change. */
export function showKeptCards(root, { api, scene, conversation }) {
  const parts = findParts(root);
  const { keptSwitch: keeps, keptReader: reader, keptList: list } = parts;
  const showProblem = (error) => showText(parts.keptProblem, error?.message);
  const readUpkeep = watchUpkeep(api, () => reload());
  const reload = loadWhileShown(root, conversation, () => load().catch(showProblem));
  let reads = 0;
  let shown = "";

  async function load() {
    const read = ++reads;
    listReaders();
    await readUpkeep();
    const [adventure, cards] = await Promise.all([api.readAdventure(), api.readKeptCards(reader.value)]);
    // A slow answer must not overwrite a newer one.
    if (read !== reads) return;
    showProblem(null);
    keeps.checked = adventure.keeps_cards;
    parts.keptBody.hidden = !adventure.keeps_cards;
    // A card that is being changed holds the player's words.
    if (JSON.stringify(cards) === shown || list.querySelector("details[open] [data-changed]")) return;
    shown = JSON.stringify(cards);
    const opened = [...list.querySelectorAll("details[open]")].map(({ dataset }) => dataset.key);
    list.replaceChildren(...cards.map((card) => drawCard(card, opened.includes(card.key))));
    parts.keptNone.hidden = cards.length > 0;
  }

  function listReaders() {
    const readers = [{ slug: "", name: gettext("The narrator") }, ...scene.cast];
    if (readers.length === reader.length) return;
    const chosen = reader.value;
    reader.replaceChildren(...readers.map(({ slug, name }) => new Option(name, slug, false, slug === chosen)));
  }

  function drawCard(card, isOpen) {
    const item = cloneTemplate("kept-card-template");
    const { title, standing, form, lines, problem } = findParts(item);
    const { text, enabled, pinned } = form.elements;
    const details = item.firstElementChild;
    details.open = isOpen;
    details.dataset.key = card.key;
    title.textContent = form.ariaLabel = card.title;
    showText(standing, card.enabled ? card.pinned && gettext("Pinned") : gettext("Off"));
    text.value = card.text;
    enabled.checked = card.enabled;
    pinned.checked = card.pinned;
    const readLines = card.lines.map((line) => addLine(lines, line));

    form.addEventListener("input", () => form.toggleAttribute("data-changed", true));
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      const choices = { text: text.value, enabled: enabled.checked, pinned: pinned.checked };
      try {
        await api.changeKeptCard(card.key, reader.value, { ...choices, lines: readLines.flatMap((read) => read()) });
      } catch (error) {
        return showText(problem, error.message);
      }
      details.open = false;
      await reload();
      list.querySelector(`[data-key="${card.key}"] summary`)?.focus();
    });
    return item;
  }

  reader.addEventListener("change", () => {
    shown = "";
    list.replaceChildren();
    reload();
  });
  keeps.addEventListener("change", () => {
    reads++;
    api.changeAdventure({ keeps_cards: keeps.checked }).then(load).catch(showProblem);
  });
}

/** Add a line's fields to a list. Return a function that gives its change in a list, if it has one. */
function addLine(list, { id, text, struck }) {
  const item = cloneTemplate("kept-line-template");
  const { isKept, wording } = findParts(item);
  isKept.checked = !struck;
  wording.value = text;
  list.append(item);
  return () => {
    const isSame = wording.value === text && isKept.checked !== struck;
    return isSame ? [] : [{ id, text: wording.value, struck: !isKept.checked }];
  };
}
