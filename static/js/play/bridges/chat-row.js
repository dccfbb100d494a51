import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";

/** A private chat or a group that has written to a bot. */
export class ChatRow {
  element = cloneTemplate("bridge-chat-template");
  #parts = findParts(this.element);

  constructor(setStatus) {
    this.#parts.letIn.addEventListener("click", () => setStatus("let_in"));
    this.#parts.shutOut.addEventListener("click", () => setStatus("blocked"));
  }

  show({ title, room_id, is_group, status, isOpen }) {
    const { who, standing, letIn, shutOut } = this.#parts;
    const name = title || room_id;
    const knocking = isOpen ? gettext("Answered") : gettext("Knocking");
    const words = { knocking, let_in: gettext("Answered"), blocked: gettext("Not answered") };
    showText(who, name);
    showText(standing, `${is_group ? gettext("Group") : gettext("Private chat")} · ${words[status]}`);
    // Anyone can take anyone's name.
    who.title = room_id;
    letIn.hidden = status === "let_in";
    letIn.className = status === "knocking" && !isOpen ? "" : "quiet";
    letIn.ariaLabel = gettext("Let in %(name)s", { name });
    shutOut.hidden = status === "blocked";
    shutOut.ariaLabel = gettext("Shut out %(name)s", { name });
  }
}
