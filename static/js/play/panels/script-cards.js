import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { loadWhileShown } from "../while-shown.js";

/** Show the cards that the world's script has written, for the owner to change. */
export function showScriptCards(root, { api, conversation }) {
  const { scriptBody: body, scriptList: list, scriptProblem: problem } = findParts(root);
  const reload = loadWhileShown(root, conversation, () => load().catch(({ message }) => showText(problem, message)));
  let reads = 0;
  let shown = "";

  async function load() {
    const read = ++reads;
    const cards = await api.readScriptCards();
    // A slow answer must not overwrite a newer one.
    if (read !== reads) return;
    showText(problem, "");
    // A card that is being changed holds the player's words.
    if (JSON.stringify(cards) === shown || list.querySelector("details[open] [data-changed]")) return;
    shown = JSON.stringify(cards);
    const opened = [...list.querySelectorAll("details[open]")].map(({ dataset }) => dataset.id);
    list.replaceChildren(...cards.map((card) => drawCard(card, opened.includes(card.id))));
    body.hidden = cards.length === 0;
  }

  function drawCard(card, isOpen) {
    const item = cloneTemplate("script-card-template");
    const { title, form, remove, cardProblem } = findParts(item);
    const details = item.firstElementChild;
    const changes = {};
    details.open = isOpen;
    details.dataset.id = card.id;
    title.textContent = form.ariaLabel = card.title || card.keys || title.textContent;
    form.elements.entry.value = card.entry;
    form.elements.description.value = card.description;

    async function finishWith(call) {
      try {
        await call;
      } catch (error) {
        return showText(cardProblem, error.message);
      }
      details.open = false;
      await reload();
      list.querySelector(`[data-id="${card.id}"] summary`)?.focus();
    }

    form.addEventListener("input", ({ target }) => {
      changes[target.name] = target.value;
      form.toggleAttribute("data-changed", true);
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      finishWith(api.changeScriptCard(card.id, changes));
    });
    remove.addEventListener("click", async () => {
      const question = {
        question: gettext("Delete this card?"),
        detail: gettext("The script may write it again."),
        verb: gettext("Delete"),
      };
      if (await confirmAction(question)) finishWith(api.deleteScriptCard(card.id));
    });
    return item;
  }
}
