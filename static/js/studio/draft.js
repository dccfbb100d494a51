import { build } from "../dom.js";
import { request } from "../http.js";
import { STUDIO, askModel, onSubmit } from "./api.js";

const LISTS = { cards: "Card", personas: "Persona", links: "Link" };
const ONE_LINE = new Set(["name", "title", "type", "archetype", "place", "teller", "hearer", "relationship", "leak_chance"]);
const LABELS = { authors_note: "Author's note", leak_chance: "Chance of telling, from 0 to 1" };

export function startDraft(parts, { world, worlds }) {
  const { form, status, proposal, error } = parts;
  const home = world ? { world } : {};
  const resting = status.textContent;
  let editors = [];

  form.elements.kind.addEventListener("change", ({ target }) => {
    const fromStory = target.value === "names";
    parts.premise.hidden = form.elements.premise.disabled = fromStory;
    parts.adventure.hidden = !fromStory;
  });

  onSubmit(form, error, async ({ kind, premise, adventure }) => {
    const source = premise.disabled ? { adventure: adventure.value } : { premise: premise.value };
    status.textContent = "The model is writing…";
    try {
      show(await askModel(`${STUDIO}draft/`, { kind: kind.value, ...home, ...source }));
    } finally {
      status.textContent = resting;
    }
  });

  function show(drafted) {
    editors = Object.entries(LISTS).flatMap(([list, noun]) => drafted[list].map((part) => buildEditor(list, noun, part)));
    if (drafted.world) editors.unshift(buildEditor("world", "World", drafted.world));
    for (const { list, panel } of editors) if (list === "personas") followRenames(panel.querySelector("[name=name]"), editors);
    parts.parts.replaceChildren(...editors.map((editor) => editor.panel));
    proposal.hidden = false;
  }

  onSubmit(proposal, error, async () => {
    const accepted = { cards: [], personas: [], links: [] };
    for (const { list, read } of editors.filter((editor) => editor.keep.checked)) {
      if (list === "world") accepted.world = read();
      else accepted[list].push(read());
    }
    const saved = await request("POST", `${STUDIO}accept/`, { ...home, proposal: accepted });
    proposal.hidden = true;
    location.assign(`${worlds}${saved.id}/change/`);
  });
  addEventListener("beforeunload", (event) => proposal.hidden || event.preventDefault());
  parts.discard.addEventListener("click", () => (proposal.hidden = true));
}

function buildEditor(list, noun, part) {
  const keep = build("input", { type: "checkbox", checked: true, disabled: list === "world" });
  const fields = Object.entries(part).map(([name, value]) =>
    build(ONE_LINE.has(name) ? "input" : "textarea", { name, value: [value].flat().join("\n") }),
  );
  const panel = build(
    "section",
    { className: "studio-panel studio-form studio-proposed" },
    build("h3", {}, build("label", { className: "studio-row" }, keep, noun)),
    ...fields.map((field) => build("label", {}, labelField(field.name), field)),
  );
  const readField = ({ name, value }) =>
    Array.isArray(part[name]) ? value.split("\n").filter((line) => line.trim()) : value;
  const read = () => Object.fromEntries(fields.map((field) => [field.name, readField(field)]));
  return { list, keep, panel, read };
}

function followRenames(name, editors) {
  const ends = editors.flatMap(({ panel }) => [...panel.querySelectorAll("[name=teller], [name=hearer]")]);
  const own = new Set(ends.filter((end) => end.value === name.value));
  for (const end of ends) {
    end.addEventListener("input", () => (end.value === name.value ? own.add(end) : own.delete(end)));
  }
  name.addEventListener("input", () => own.forEach((end) => (end.value = name.value)));
}

function labelField(name) {
  return LABELS[name] ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ");
}
