import { build, findParts, showText } from "../dom.js";
import { request } from "../http.js";
import { gettext } from "../i18n.js";
import { buildChanges } from "./sheet-changes.js";
import { SECTIONS, STATUS_LABELS, SheetEditor } from "./sheet-editor.js";

const LATEST_CHANGES = 8;

/** The character sheet. While it is in sight, it follows the story. */
export class SheetView {
  #root;
  #parts;
  #url;
  #conversation;
  #state = null;
  #reads = 0;

  constructor(root, { adventureId, conversation }) {
    this.#root = root;
    this.#parts = findParts(root);
    this.#url = `/api/game/v1/adventures/${adventureId}/state`;
    this.#conversation = conversation;

    const { sheet, correct } = this.#parts;
    const editor = new SheetEditor(this.#parts, (patch) => request("PATCH", this.#url, patch));
    correct.addEventListener("click", async () => {
      sheet.hidden = true;
      await editor.open(this.#state);
      sheet.hidden = false;
      correct.focus();
      conversation.refresh();
    });
    conversation.addEventListener("change", () => this.#root.closest("[hidden]") || this.show());
  }

  async show() {
    const read = ++this.#reads;
    try {
      const state = await request("GET", this.#url);
      // A slow answer must not overwrite a newer one.
      if (read !== this.#reads) return;
      this.#state = state;
      showText(this.#parts.loadProblem, null);
      this.#draw();
    } catch (error) {
      showText(this.#parts.loadProblem, error.message);
    }
  }

  #draw() {
    const { sheet, editor, characterName, standing, sections, lately, changes } = this.#parts;
    const state = this.#state;
    sheet.hidden = !editor.hidden;
    characterName.textContent = state.name || gettext("You");
    showText(standing, [state.class, state.location].filter(Boolean).join(" · "));
    sections.replaceChildren(...SECTIONS.flatMap((section) => buildSection(section, state)));

    const latest = this.#conversation.turns.flatMap((turn) => turn.changes).slice(-LATEST_CHANGES);
    changes.replaceChildren(...buildChanges(latest.toReversed()));
    lately.hidden = latest.length === 0;
  }
}

function buildSection({ key, title, whenEmpty }, state) {
  const rows = Object.entries(state[key]).map(([name, value]) => {
    const label = build("span", { dir: "auto" }, name);
    return build("li", {}, label, ...buildValue(key, name, value, state.definition));
  });
  const heading = build("h2", {}, title);
  if (rows.length) return [heading, build("ul", { className: "entries", ariaLabel: title }, ...rows)];
  return whenEmpty ? [heading, build("p", { className: "hint" }, whenEmpty)] : [];
}

function buildValue(key, name, value, definition) {
  const show = (text, className = "") => build("span", { className, dir: "auto" }, text);
  if (key === "quests") return [show(STATUS_LABELS[value], `tag ${value}`)];
  if (key === "inventory") return [show(`×${value}`)];
  if (key === "skills") return [show(value < 0 ? String(value) : `+${value}`)];
  if (typeof value === "boolean") return [show(value ? gettext("yes") : gettext("no"))];
  const { min, max = null } = definition[key][name] ?? {};
  if (max === null || typeof value !== "number") return [show(String(value))];
  return [show(`${value} / ${max}`), build("meter", { min, max, value, ariaHidden: "true" })];
}
