import { cloneTemplate, findParts, onPress, setAvailable, showText } from "../../dom.js";
import { ngettext } from "../../i18n.js";
import { loadWhileShown } from "../while-shown.js";

/** Offer as characters those whom the narration keeps naming. */
export function offerStrangers(root, { api, conversation, onMade }) {
  const { strangerList: list, strangerProblem: problem } = findParts(root);
  let shown = "";

  async function load() {
    const offered = await api.readStrangers().catch((error) => showText(problem, error.message));
    // Drawing the same again would take away the keyboard's focus.
    if (!offered || JSON.stringify(offered) === shown) return;
    shown = JSON.stringify(offered);
    list.replaceChildren(...offered.map(drawOffer));
  }

  function drawOffer({ name, turns }) {
    const item = cloneTemplate("stranger-template");
    const parts = findParts(item);
    parts.name.textContent = name;
    parts.past.textContent = ngettext(
      "As a character they would answer for themselves, and remember the %(count)s turn that they were in.",
      "As a character they would answer for themselves, and remember the %(count)s turns that they were in.",
      turns,
    );
    const answer = (button, send) =>
      onPress(button, async () => {
        setAvailable(button, false);
        showText(problem, "");
        await send().catch((error) => showText(problem, error.message));
        setAvailable(button, true);
        await load();
      });
    answer(parts.accept, async () => onMade((await api.acceptStranger(name)).slug));
    answer(parts.dismiss, () => api.dismissStranger(name));
    return item;
  }

  loadWhileShown(root, conversation, load);
}
