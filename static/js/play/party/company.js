import { build, showText } from "../../dom.js";
import { formatList, gettext, ngettext } from "../../i18n.js";
import { showPortrait } from "../cast/portrait.js";

const MOST_FACES = 4;

/** Show who else is there, and who is typing here. Someone who plays alone sees neither. */
export function showCompany({ company, typing, overheard }, { party, conversation, openPlayers }) {
  company.addEventListener("click", openPlayers);
  party.addEventListener("change", () => {
    const { others, isShared } = party;
    const there = others.filter(({ state }) => state !== "away");
    const away = others.filter(({ state }) => state === "away");
    company.hidden = typing.hidden = overheard.hidden = !isShared;
    company.ariaLabel = company.title = describeHere(there);
    company.replaceChildren(...[...there, ...away].slice(0, MOST_FACES).map(buildFace));

    const typists = there.filter((each) => each.state === "typing" && each.conversation === conversation.status?.id);
    showText(typing.firstElementChild, describeTyping(typists));
  });
}

export function buildFace(member) {
  const face = build("span", { className: "portrait", ariaHidden: "true" });
  face.dataset.state = member.state;
  showPortrait(face, member);
  return face;
}

function describeHere(members) {
  if (!members.length) return gettext("Players: only you are here");
  return ngettext("Players: %(names)s is here", "Players: %(names)s are here", members.length, listNames(members));
}

function describeTyping(members) {
  if (!members.length) return "";
  return ngettext("%(names)s is typing…", "%(names)s are typing…", members.length, listNames(members));
}

function listNames(members) {
  return { names: formatList(members.map(({ name }) => name)) };
}
