import { cloneTemplate, findParts, showText } from "../../dom.js";
import { formatList, gettext, translateMessage } from "../../i18n.js";

const HOOKS = { input: gettext("Input hook"), context: gettext("Context hook"), output: gettext("Output hook") };
const PARTS = {
  text: gettext("the text"),
  state: gettext("its state"),
  cards: gettext("story cards"),
  "game state": gettext("the game state"),
};

/** Return a section of the inspector for what one hook of the world's script did. */
export function drawScriptRun({ hook, milliseconds, changed, failed, details }) {
  const section = cloneTemplate("context-section-template");
  const { title, tokens, hint, items } = findParts(section);
  const things = formatList(changed.map((part) => PARTS[part]));
  const summary = things ? gettext("It changed %(things)s.", { things }) : gettext("It changed nothing.");
  title.textContent = HOOKS[hook];
  tokens.textContent = failed ? gettext("Failed") : gettext("%(milliseconds)s ms", { milliseconds });
  showText(hint, failed ? gettext("The turn went on without it.") : summary);
  items.append(...details.map(drawDetail));
  section.open = failed;
  return section;
}

function drawDetail({ label, text }) {
  const item = cloneTemplate("context-item-template");
  const parts = findParts(item);
  parts.label.textContent = translateMessage(label);
  parts.why.hidden = true;
  parts.text.textContent = text;
  return item;
}
