import { build, cloneTemplate, findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { confirmAction } from "../confirm.js";
import { Rows } from "../journal/rows.js";
import { reportIn } from "./outcome.js";

/** Run the list of the player's group chats, and the form that starts one. */
export function runGroups(section, { api, party, scene }) {
  const { groups, groupForm: form, npcChoices, memberChoices, otherPlayers } = findParts(section);
  const attempt = reportIn(section);
  const rows = new Rows(groups, () => new GroupRow(api, leave));
  const npcs = new Rows(npcChoices, (slug) => new Choice("npcs", slug));
  const members = new Rows(memberChoices, (id) => new Choice("members", id));

  async function leave({ id, name }) {
    const confirmed = await confirmAction({
      question: gettext("Leave “%(name)s”?", { name }),
      detail: gettext("What you said stays for the others. You can't read it again, or come back."),
      verb: gettext("Leave"),
    });
    if (!confirmed) return;
    attempt(async () => {
      await api.leaveGroup(id);
      if (id === api.group) location.assign(api.locateStory());
      else await party.refresh();
    });
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const chosen = new FormData(form);
    const group = { name: chosen.get("name"), npcs: chosen.getAll("npcs"), members: chosen.getAll("members").map(Number) };
    form.elements.start.disabled = true;
    await attempt(async () => {
      if (!group.npcs.length) throw new Error(gettext("Choose at least one character."));
      location.assign(api.locateGroup((await api.makeGroup(group)).id));
    });
    form.elements.start.disabled = false;
  });
  scene.addEventListener("change", () => {
    section.hidden = !scene.cast.length;
    npcs.show(scene.cast, ({ slug }) => slug);
  });
  party.addEventListener("change", () => {
    rows.show(party.groups);
    members.show(party.others);
    otherPlayers.hidden = !party.isShared;
  });
}

class GroupRow {
  element = cloneTemplate("group-template");
  #parts = findParts(this.element);
  #api;
  #group;

  constructor(api, onLeave) {
    this.#api = api;
    this.#parts.leave.addEventListener("click", () => onLeave(this.#group));
  }

  show(group) {
    const { open, who, leave } = this.#parts;
    this.#group = group;
    open.href = this.#api.locateGroup(group.id);
    open.ariaCurrent = group.id === this.#api.group ? "page" : null;
    leave.ariaLabel = gettext("Leave %(name)s", { name: group.name });
    showText(open, group.name);
    showText(who, [...group.players, ...group.npcs].map(({ name }) => name).join(", "));
  }
}

class Choice {
  #label = build("bdi");

  constructor(name, value) {
    this.element = build("label", {}, build("input", { type: "checkbox", name, value }), this.#label);
  }

  show({ name }) {
    showText(this.#label, name);
  }
}
