import { findParts, showText } from "../../dom.js";
import { runGroups } from "../party/groups.js";
import { runLinks } from "../party/links.js";
import { runMembers } from "../party/members.js";

/** Those who share the adventure, the player's group chats, and their ids in games and bots. */
export class PlayersView {
  #party;
  #refreshLinks;

  /** `context` has the page's `api`, `party` and `scene`. */
  constructor(root, context) {
    const { loadProblem, membersSection, groupsSection, linksSection } = findParts(root);
    this.#party = context.party;
    runMembers(membersSection, context);
    runGroups(groupsSection, context);
    this.#refreshLinks = runLinks(linksSection, context);
    this.#party.addEventListener("change", () => showText(loadProblem, this.#party.loadError?.message));
  }

  show() {
    this.#party.refresh();
    this.#refreshLinks();
  }
}
