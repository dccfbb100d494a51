import { showText } from "../../dom.js";
import { gettext } from "../../i18n.js";

/** Show the standing direction. Returns functions that ask for one, or for a retry's instruction. */
export function runDirections(parts, { api, conversation, commands }) {
  conversation.addEventListener("change", () => {
    const direction = conversation.status?.direction;
    parts.direction.hidden = !direction;
    if (!direction) return;
    showText(parts.directionLeft, describeLeft(direction.turns_left));
    showText(parts.directionText, direction.text);
  });
  parts.clearDirection.addEventListener("click", () => {
    parts.steeringToggle.focus();
    commands.clearDirection();
  });

  const askForInstruction = runDialog(parts.retryDialog, ({ text }) => commands.retryWith(text.value));
  const askForDirection = runDialog(parts.directionDialog, async ({ text, turns }) => {
    await api.giveDirection({ text: text.value, turns: turns.valueAsNumber });
    conversation.refresh();
  });
  return { askForInstruction, askForDirection: () => askForDirection(conversation.status?.direction?.text) };
}

function describeLeft(turns) {
  return turns ? gettext("Direction, turns left: %(turns)s", { turns }) : gettext("Direction, for Retry only");
}

/** Return a function that opens the dialog. Its last words stay, selected, to be used again. */
function runDialog(dialog, send) {
  const form = dialog.querySelector("form");
  const error = dialog.querySelector("[role=alert]");
  const { text, cancel } = form.elements;

  cancel.addEventListener("click", () => dialog.close());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await send(form.elements);
      dialog.close();
    } catch (failure) {
      showText(error, failure.message);
    }
  });

  return (words = text.value) => {
    text.value = words;
    showText(error, "");
    dialog.showModal();
    text.select();
  };
}
