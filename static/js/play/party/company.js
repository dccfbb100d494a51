import { build, showText } from "../../dom.js";
import { showPortrait } from "../cast/portrait.js";

const MOST_FACES = 4;
const names = new Intl.ListFormat("en");

/** Show who else is there, and who is typing here. Someone who plays alone sees neither. */
export function showCompany({ company, typing, overheard }, { party, conversation, openPlayers }) {
  company.addEventListener("click", openPlayers);
  party.addEventListener("change", () => {
    const { others, isShared } = party;
    const there = others.filter(({ state }) => state !== "away");
    const away = others.filter(({ state }) => state === "away");
    company.hidden = typing.hidden = overheard.hidden = !isShared;
    company.ariaLabel = company.title = `Players: ${describe(there, "here") || "only you are here"}`;
    company.replaceChildren(...[...there, ...away].slice(0, MOST_FACES).map(buildFace));

    const typists = there.filter((each) => each.state === "typing" && each.conversation === conversation.status?.id);
    showText(typing.firstElementChild, describe(typists, "typing…"));
  });
}

export function buildFace(member) {
  const face = build("span", { className: "portrait", ariaHidden: "true" });
  face.dataset.state = member.state;
  showPortrait(face, member);
  return face;
}

function describe(members, doing) {
  if (!members.length) return "";
  return `${names.format(members.map(({ name }) => name))} ${members.length > 1 ? "are" : "is"} ${doing}`;
}
