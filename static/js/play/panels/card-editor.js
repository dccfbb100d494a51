import { cloneTemplate, findParts } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { listFields, readField, showFormError, writeField } from "./fields.js";

/** Edit a card, or a new one for null. Resolves once it is saved, deleted or cancelled. */
export function openCardEditor(container, { card, api, scene }) {
  const form = cloneTemplate("card-editor-template");
  const { worldNote, readers, remove, cancel, error } = findParts(form);
  const fields = listFields(form);
  const isOwn = Boolean(card?.adventure);
  const touched = new Set();

  if (card) fields.forEach((field) => writeField(field, card[field.name]));
  readers.textContent = ["narrator", ...scene.cast.map(({ slug }) => slug)].join(", ");
  worldNote.hidden = !card || isOwn;
  remove.hidden = !isOwn;
  if (card?.replaces) remove.textContent = gettext("Back to the world's");
  form.addEventListener("input", ({ target }) => touched.add(target));
  container.append(form);
  form.elements.title.focus();

  function save() {
    // An untouched field keeps its exact value: a key may hold the comma that separates keys here.
    const read = (field) => (card && !touched.has(field) ? card[field.name] : readField(field));
    const values = Object.fromEntries(fields.map((field) => [field.name, read(field)]));
    return isOwn ? api.changeCard(card.id, values) : api.addCard({ ...values, replaces: card?.id });
  }

  return new Promise((resolve) => {
    const close = () => resolve(form.remove());
    let saving = false;

    async function finishWith(call) {
      if (saving) return;
      saving = true;
      await call().then(close, (failure) => showFormError(form, error, failure));
      saving = false;
    }

    cancel.addEventListener("click", close);
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      finishWith(save);
    });
    remove.addEventListener("click", async () => {
      if (await confirmRemoval(card)) finishWith(() => api.deleteCard(card.id));
    });
  });
}

function confirmRemoval({ replaces }) {
  return confirmAction({
    question: replaces ? gettext("Delete your version of this card?") : gettext("Delete this card?"),
    detail: replaces ? gettext("The world's card applies again.") : gettext("The narrator will no longer be told it."),
    verb: gettext("Delete"),
  });
}
