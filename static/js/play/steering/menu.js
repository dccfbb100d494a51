import { onPress, setAvailable } from "../../dom.js";
import { runDirections } from "./directions.js";
import { runHelp } from "./help.js";

/** Run the one button behind which all steering and help wait, so that a newcomer can ignore them. */
export function runSteering(parts, { api, conversation, commands, draft, turnComposer }) {
  const { steeringToggle: toggle, steeringMenu: menu } = parts;

  function show(isOpen) {
    menu.hidden = !isOpen;
    toggle.ariaExpanded = String(isOpen);
    (isOpen ? menu.firstElementChild : toggle).focus();
  }

  /** Close the menu first, so that a dialog gives the focus back to a button that is still shown. */
  function offer(button, choose) {
    onPress(button, () => {
      show(false);
      choose();
    });
  }

  toggle.addEventListener("click", () => show(menu.hidden));
  menu.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    event.preventDefault();
    show(false);
  });
  conversation.addEventListener("change", () => {
    setAvailable(parts.retryWith, conversation.isIdle && conversation.status.can_retry);
  });

  const help = runHelp(parts, { api, conversation, draft, turnComposer });
  const directions = runDirections(parts, { api, conversation, commands });
  offer(parts.suggest, help.suggest);
  offer(parts.writeForMe, help.write);
  offer(parts.retryWith, directions.askForInstruction);
  offer(parts.direct, directions.askForDirection);
  if (parts.askNarrator) offer(parts.askNarrator, () => turnComposer("ooc", draft.to));
}
