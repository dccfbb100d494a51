import { build } from "../dom.js";
import { gettext } from "../i18n.js";
import { readField, showFormError, writeField } from "./panels/fields.js";

const TEXTS = ["name", "class", "location"];
const NAME_LENGTH = 80;
const STATUSES = ["active", "done", "failed"];
export const STATUS_LABELS = { active: gettext("active"), done: gettext("done"), failed: gettext("failed") };

/** `fresh` is the value of a new entry. A world that defines a `fixable` section fixes its names. */
export const SECTIONS = [
  { key: "stats", title: gettext("Stats"), noun: gettext("stat"), fresh: 0, fixable: true },
  { key: "skills", title: gettext("Skills"), noun: gettext("skill"), fresh: 0, fixable: true },
  { key: "inventory", title: gettext("Inventory"), noun: gettext("item"), fresh: 1, whenEmpty: gettext("You carry nothing.") },
  { key: "quests", title: gettext("Quests"), noun: gettext("quest"), fresh: "active", whenEmpty: gettext("None yet.") },
  { key: "fields", title: gettext("Details") },
];

/** The form that corrects the sheet. It sends only what the player changed. */
export class SheetEditor {
  #form;
  #groups;
  #problem;
  #state;
  #rows = [];
  #resolve;

  constructor({ editor: form, groups, saveProblem, cancelCorrection }, save) {
    this.#form = form;
    this.#groups = groups;
    this.#problem = saveProblem;
    cancelCorrection.addEventListener("click", () => this.#close());
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      try {
        await save(this.#readPatch());
        this.#close();
      } catch (error) {
        showFormError(form, saveProblem, error);
      }
    });
  }

  /** Show the form, until the player saves or cancels. */
  open(state) {
    this.#state = state;
    this.#rows = [];
    this.#groups.replaceChildren(...SECTIONS.flatMap((section) => this.#buildGroup(section)));
    for (const key of TEXTS) this.#form.elements[key].value = state[key];
    showFormError(this.#form, this.#problem, null);
    this.#form.hidden = false;
    this.#form.elements.name.focus();
    return new Promise((resolve) => (this.#resolve = resolve));
  }

  #close() {
    this.#form.hidden = true;
    this.#resolve();
  }

  #buildGroup(section) {
    const { key, title, noun, fresh, fixable } = section;
    const isFixed = !noun || (fixable && Object.keys(this.#state.definition[key]).length > 0);
    const entries = Object.entries(this.#state[key]);
    if (isFixed && !entries.length) return [];

    const add = build("button", { type: "button", className: "quiet" }, gettext("+ Add %(noun)s", { noun }));
    const buildRow = (name, value) => this.#buildRow(section, name, value, isFixed ? null : add);
    add.addEventListener("click", () => {
      add.before(buildRow("", fresh));
      add.previousElementSibling.firstElementChild.focus();
    });
    const rows = entries.map(([name, value]) => buildRow(name, value));
    const group = build("fieldset", {}, build("legend", {}, title), ...rows, isFixed ? "" : add);
    group.dataset.section = key;
    return [group];
  }

  /** A row that has an `add` button below it can be renamed and removed. */
  #buildRow({ key, noun }, name, value, add) {
    const rules = key === "quests" ? { choices: STATUSES, labels: STATUS_LABELS } : this.#state.definition[key][name];
    const control = buildControl(value, rules);
    control.name = `${key}.${name}`;
    control.ariaLabel = name || gettext("Value of the new %(noun)s", { noun });
    const label = add
      ? build("input", { value: name, maxLength: NAME_LENGTH, ariaLabel: gettext("Name of %(noun)s", { noun }) })
      : build("span", {}, name);
    label.dir = "auto";
    const element = build("div", { className: "entry" }, label, control);
    element.toggleAttribute("data-shared", Boolean(rules?.shared));
    this.#rows.push({ key, name, value, control, element, readName: () => label.value ?? name });
    if (!add) return element;

    const remove = build("button", { type: "button", className: "quiet square" }, "×");
    remove.ariaLabel = name ? gettext("Remove %(name)s", { name }) : gettext("Remove the new %(noun)s", { noun });
    remove.addEventListener("click", () => {
      element.remove();
      add.focus();
    });
    element.append(remove);
    return element;
  }

  #readPatch() {
    const sections = new Map(SECTIONS.map(({ key }) => [key, new Map()]));
    for (const { key, name, value, control, element, readName } of this.#rows) {
      const entries = sections.get(key);
      const newName = element.isConnected ? readName().trim() : "";
      const newValue = readField(control);
      if (name && newName !== name && !entries.has(name)) entries.set(name, null);
      if (newName && (newName !== name || newValue !== value)) entries.set(newName, newValue);
      // The server names a field in its error this way.
      control.name = `${key}.${newName}`;
    }
    const texts = TEXTS.map((key) => [key, this.#form.elements[key].value]);
    return Object.fromEntries([
      ...texts.filter(([key, text]) => text !== this.#state[key]),
      ...[...sections].map(([key, entries]) => [key, Object.fromEntries(entries)]),
    ]);
  }
}

function buildControl(value, { choices = [], labels } = {}) {
  const control = choices.length
    ? build("select", {}, ...choices.map((choice) => new Option(labels?.[choice] ?? choice, choice)))
    : build("input", {
        type: { boolean: "checkbox", number: "number", string: "text" }[typeof value],
        required: typeof value === "number",
        maxLength: NAME_LENGTH,
      });
  writeField(control, value);
  return control;
}
