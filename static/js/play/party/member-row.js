import { cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { showPortrait } from "../cast/portrait.js";

const STATES = { here: gettext("here"), typing: gettext("typing"), away: gettext("away") };

/** A player in the list, with the button that removes them or lets them leave. */
export class MemberRow {
  element = cloneTemplate("member-template");
  #parts = findParts(this.element);
  #member;

  constructor(onRemove) {
    this.#parts.remove.addEventListener("click", () => onRemove(this.#member));
  }

  show(member) {
    const { portrait, name, standing, remove } = this.#parts;
    this.#member = member;
    showPortrait(portrait, member);
    portrait.dataset.state = member.state;
    showText(name, member.name);
    showText(standing, [member.is_you ? gettext("you") : STATES[member.state], member.is_owner && gettext("owner")].filter(Boolean).join(" · "));
    showText(remove, member.isRemovable && (member.is_you ? gettext("Leave") : gettext("Remove")));
    remove.ariaLabel = member.is_you ? gettext("Leave the adventure") : gettext("Remove %(name)s", { name: member.name });
  }
}
