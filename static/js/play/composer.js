import { isComposing } from "../dom.js";
import { gettext } from "../i18n.js";

const ADDRESSING_MODES = ["say", "whisper"];

/**
 * Run the box that actions are typed in. Text leaves it only once the server has stored it.
 * Returns a function that turns it to a mode and a character.
 */
export function runComposer({ composer: form, addressing, whisperMode, oocMode }, { draft, commands, scene }) {
  const { text: box, mode: modes, to } = form.elements;
  const [nobody] = to.options;
  let offered;
  // A name that is left over from the last line gives way to one that is typed.
  let isLeftOver = false;

  function showDraft() {
    box.value = draft.text;
    modes.value = draft.mode;
    showMode();
  }

  function showMode() {
    const isWhisper = draft.mode === "whisper";
    const chosen = [...modes].find((mode) => mode.checked);
    box.placeholder = form.dataset.placeholder ?? chosen.dataset.placeholder;
    form.dataset.mode = draft.mode;
    oocMode.hidden = draft.mode !== "ooc";
    whisperMode.hidden = !isWhisper && scene.listeners.length === 0;
    addressing.hidden = whisperMode.hidden || !ADDRESSING_MODES.includes(draft.mode);
    nobody.text = isWhisper ? gettext("Choose someone") : gettext("Everyone here");
    to.value = scene.listeners.some(({ slug }) => slug === draft.to) ? draft.to : "";
  }

  function showPresent() {
    const present = JSON.stringify(scene.listeners.map(({ name, slug }) => [name, slug]));
    // Replacing the options would close the list under the player's hand.
    if (present === offered) return;
    offered = present;
    to.replaceChildren(nobody, ...scene.listeners.map(({ name, slug }) => new Option(name, slug)));
    showMode();
  }

  async function send() {
    const { text, mode, requestId } = draft;
    const addressee = (!addressing.hidden && to.value) || null;
    const whom = isLeftOver && mode === "say" ? { default_to: addressee } : { to: addressee };
    if (!(await commands.act({ mode, text, ...whom, request_id: requestId }))) return;
    isLeftOver = true;
    // Whatever was typed while the request was under way is the start of the next action.
    draft.change({ text: draft.text.startsWith(text) ? draft.text.slice(text.length) : draft.text });
    showDraft();
  }

  form.addEventListener("input", ({ target }) => {
    if (target === to) isLeftOver = false;
    draft.change({ text: box.value, mode: modes.value, to: target === to ? to.value : draft.to });
    showMode();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    box.focus();
    if (draft.text.trim()) send();
  });
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    form.requestSubmit();
  });
  scene.addEventListener("change", showPresent);

  showDraft();
  // On a phone, focus would raise the keyboard over the story.
  if (matchMedia("(pointer: fine)").matches) box.focus();

  return (mode, slug) => {
    isLeftOver = false;
    draft.change({ mode, to: slug });
    showDraft();
    box.focus();
  };
}
