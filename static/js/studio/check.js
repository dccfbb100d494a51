import { build } from "../dom.js";
import { request } from "../http.js";
import { attempt, findWorldPath } from "./api.js";
import { buildHint, buildList, buildPanel } from "./pieces.js";

const HEADINGS = {
  never_fires: "Cards that can never fire",
  fires_on_everything: "Keys that fire on everything",
  duplicate: "Duplicates",
  too_long: "Too long to fit",
};

export function startCheck({ error, result }, { world, cards, personas }) {
  function describe({ subject, message, card, persona }) {
    const page = card ? cards + card : persona && personas + persona;
    const name = page ? build("a", { href: `${page}/change/` }, subject) : build("strong", {}, subject);
    return [name, " ", message];
  }

  attempt(error, async () => {
    const { findings } = await request("GET", `${findWorldPath(world)}check/`);
    const panels = Object.entries(HEADINGS).map(([kind, heading]) => {
      const found = findings.filter((finding) => finding.kind === kind);
      return buildPanel(heading, found.length ? buildList(found.map(describe)) : buildHint("None."));
    });
    result.replaceChildren(...panels);
  });
}
