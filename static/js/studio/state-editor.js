import { build } from "../dom.js";
import { TABLES } from "./state-tables.js";

const TEXTS = { location: "Starting place", name: "Player's name", class: "Class" };
const DICE = { sides: "Sides of the die", difficulty: "Difficulty" };

/** Put ordinary fields in front of the starting state's JSON, which they rewrite as they change. */
export function startStateEditor(source) {
  const editor = build("div", { className: "studio-form studio-state" });
  const raw = build("details", {}, build("summary", {}, "As JSON"));
  const holder = build("div", { className: "studio-page" }, editor, raw);
  source.replaceWith(holder);
  raw.append(source);

  function show() {
    try {
      editor.replaceChildren(...buildFields(JSON.parse(source.value || "{}") ?? {}, source));
    } catch {
      editor.replaceChildren("The JSON below can't be shown as fields until it is put right.");
      raw.open = true;
    }
  }

  source.addEventListener("change", show);
  source.form.addEventListener("submit", (event) => {
    const faulty = editor.querySelector("[aria-invalid=true]");
    if (!faulty) return;
    event.preventDefault();
    faulty.reportValidity();
  });
  show();
}

function buildFields(state, source) {
  const save = () => (source.value = JSON.stringify(state, null, 1));
  const dice = { ...state.dice };
  const saveDice = () => {
    state.dice = Object.keys(dice).length ? dice : undefined;
    save();
  };
  return [
    buildLine(Object.entries(TEXTS).map(([key, label]) => buildCell(state, key, label, "text", save))),
    ...Object.entries(TABLES).map(([key, table]) => buildTable(state, key, table, save)),
    build("h4", {}, "Dice, if skills are to be rolled"),
    buildLine(Object.entries(DICE).map(([key, label]) => buildCell(dice, key, label, "number", saveDice))),
  ];
}

function buildTable(state, key, { title, noun, columns, toRow, toEntry }, save) {
  const rows = new Set();
  const nameInputs = new Map();
  const body = build("div", { className: "studio-form" });

  function saveRows() {
    const named = [...rows].filter((row) => row.name?.trim());
    state[key] = Object.fromEntries(named.map(({ name, ...row }) => [name, toEntry(row)]));
    save();
    checkNames();
  }

  function checkNames() {
    const taken = new Set();
    for (const row of rows) {
      const name = (row.name ?? "").trim().replace(/\s+/g, " ");
      const isFilled = Object.keys(columns).some((column) => column in row);
      const fault = name ? taken.has(name) && `Two rows are named “${name}”. Rename or remove one.` : isFilled && `Name this ${noun}, or remove it.`;
      taken.add(name);
      nameInputs.get(row).setCustomValidity(fault || "");
      nameInputs.get(row).ariaInvalid = String(Boolean(fault));
    }
  }

  function addRow(row) {
    const remove = build("button", { type: "button", className: "studio-button", ariaLabel: `Remove ${noun}` }, "×");
    const cells = Object.entries({ name: [`Name of ${noun}`, "text"], ...columns });
    const line = buildLine([...cells.map(([name, [label, kind]]) => buildCell(row, name, label, kind, saveRows)), remove]);
    remove.addEventListener("click", () => {
      rows.delete(row);
      line.remove();
      saveRows();
    });
    rows.add(row);
    nameInputs.set(row, line.querySelector("input"));
    return body.appendChild(line);
  }

  for (const [name, entry] of Object.entries(state[key] ?? {})) addRow({ name, ...toRow(entry) });
  const add = build("button", { type: "button", className: "studio-add" }, `Add ${noun}`);
  add.addEventListener("click", () => addRow({}).querySelector("input").focus());
  return build("section", {}, build("h4", {}, `${title} `, add), body);
}

function buildLine(cells) {
  return build("div", { className: "studio-line" }, ...cells);
}

/** Build a labelled input for `holder[key]`. `kind` is an input's type, or a list of choices. */
function buildCell(holder, key, label, kind, save) {
  const input = Array.isArray(kind)
    ? build("select", {}, ...kind.map((choice) => new Option(choice)))
    : build("input", { type: kind });
  if (holder[key] != null) input[kind === "checkbox" ? "checked" : "value"] = holder[key];
  input.addEventListener("input", () => {
    if (kind === "checkbox") holder[key] = input.checked;
    else if (input.value === "") delete holder[key];
    else holder[key] = kind === "number" ? input.valueAsNumber : input.value;
    save();
  });
  return build("label", {}, label, input);
}
