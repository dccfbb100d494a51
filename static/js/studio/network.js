import { build, formatCount } from "../dom.js";
import { request } from "../http.js";
import { attempt, findWorldPath, listAll, onSubmit } from "./api.js";
import { drawGraph, formatChance } from "./graph.js";
import { buildHint } from "./pieces.js";

export function startNetwork(parts, { world }) {
  const path = findWorldPath(world);
  const fields = parts.link.elements;
  // `picked` is a teller who waits for a hearer, and `odds` a chance for each slug.
  const view = { cast: [], links: [], picked: null, chosen: null, odds: null };
  let isUnsaved = false;

  const draw = () => drawGraph(parts.graph, view, { pickPersona, pickLink });

  function pickPersona(slug) {
    const teller = view.picked;
    view.picked = teller ? null : slug;
    if (teller && teller !== slug) pickLink({ teller, hearer: slug });
    else draw();
  }

  function pickLink({ teller, hearer }) {
    fields.teller.value = teller;
    fields.hearer.value = hearer;
    fillForm();
    fields.relationship.focus();
  }

  function fillForm() {
    const isChosen = (link) => link.teller === fields.teller.value && link.hearer === fields.hearer.value;
    view.chosen = view.links.find(isChosen);
    if (!isUnsaved) {
      fields.relationship.value = view.chosen?.relationship ?? "";
      fields.percent.value = Number(((view.chosen?.leak_chance ?? 0.5) * 100).toFixed(4));
      fields.mutual.checked = false;
    }
    parts.remove.hidden = !view.chosen;
    draw();
  }

  async function loadLinks() {
    view.links = await listAll(`${path}links/?limit=1000`);
    if (view.odds) await forecast();
    fillForm();
  }

  async function forecast() {
    const { npc, promised } = parts.whatIf.elements;
    const { hearers } = await request("POST", `${path}what-if/`, { npc: npc.value, promised: promised.checked });
    view.odds = new Map([[npc.value, 1], ...hearers.map((each) => [each.npc, each.chance])]);
    const rows = hearers.map(describeOdds);
    parts.odds.replaceChildren(...(rows.length ? rows : [build("li", {}, "Nobody else would hear it.")]));
    draw();
  }

  function describeOdds({ npc, chance, hops }) {
    const { name } = view.cast.find((persona) => persona.slug === npc) ?? { name: npc };
    const way = hops === 1 ? "can be told directly" : `${formatCount(hops, "retelling")} away`;
    return build("li", {}, build("strong", {}, `${formatChance(chance)} ${name} `), buildHint(way));
  }

  fields.teller.addEventListener("change", fillForm);
  fields.hearer.addEventListener("change", fillForm);
  onSubmit(parts.whatIf, parts.error, forecast);
  onSubmit(parts.link, parts.error, saveLink);
  parts.link.addEventListener("input", ({ target }) => (isUnsaved ||= target.tagName === "INPUT"));
  addEventListener("beforeunload", (event) => isUnsaved && event.preventDefault());

  const worldForm = document.getElementById("world_form");
  worldForm.addEventListener("submit", async (event) => {
    if (!isUnsaved) return;
    event.preventDefault();
    if (!parts.link.reportValidity()) return;
    await attempt(parts.error, () => saveLink(fields));
    if (isUnsaved) parts.error.scrollIntoView();
    else worldForm.requestSubmit(event.submitter);
  });

  async function saveLink({ teller, hearer, relationship, percent, mutual }) {
    await request("POST", `${path}links/`, {
      teller: teller.value,
      hearer: hearer.value,
      relationship: relationship.value,
      leak_chance: percent.valueAsNumber / 100,
      mutual: mutual.checked,
    });
    isUnsaved = false;
    await loadLinks();
  }

  parts.remove.addEventListener("click", () =>
    attempt(parts.error, async () => {
      await request("DELETE", `${path}links/${view.chosen.id}/`);
      isUnsaved = false;
      await loadLinks();
    }),
  );

  attempt(parts.error, async () => {
    view.cast = await listAll(`${path}personas/?limit=1000`);
    if (view.cast.length < 2) {
      parts.hint.textContent = "Once there are two personas, you can say here who tells whom.";
      return;
    }
    for (const select of parts.body.querySelectorAll("select")) {
      select.append(...view.cast.map(({ name, slug }) => new Option(name, slug)));
    }
    fields.hearer.selectedIndex = 1;
    await loadLinks();
    parts.body.hidden = false;
  });
}
