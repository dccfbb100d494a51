import { build, cloneTemplate, findParts, showText } from "../../dom.js";
import { formatTokens, gettext, translateMessage } from "../../i18n.js";
import { drawScriptRun } from "./script-runs.js";
import { describeCost } from "./token-costs.js";

const LAYOUTS = { classic: gettext("classic layout"), cached: gettext("cached layout") };
const SECTION_HINTS = {
  summary: gettext("Everything before the recent story, told more briefly the further back it lies, and what is pinned."),
  memories: gettext("Earlier turns recalled for this moment, in the order that they happened."),
};

/** What the model was sent for one reply: the one asked for, or else always the newest. */
export class InspectorView {
  #api;
  #conversation;
  #parts;
  #pinned = false;
  #turnId = null;

  constructor(root, { api, conversation }) {
    this.#api = api;
    this.#conversation = conversation;
    this.#parts = findParts(root);
    conversation.addEventListener("change", () => {
      const isKept = this.#pinned && conversation.turns.some(({ id }) => id === this.#turnId);
      const isStale = !isKept && this.#findNewest()?.id !== this.#turnId;
      if (isStale && !root.closest("[hidden]")) this.show();
    });
  }

  async show(asked) {
    const turn = asked ?? this.#findNewest();
    const { report, none, loadProblem } = this.#parts;
    this.#pinned = turn?.id !== this.#findNewest()?.id;
    this.#turnId = turn?.id;
    none.hidden = Boolean(turn);
    report.hidden = true;
    showText(loadProblem, "");
    if (!turn) return;
    try {
      const context = await this.#api.readContext(turn.id);
      if (turn.id === this.#turnId) this.#draw(turn, context);
    } catch (error) {
      showText(loadProblem, error.message);
    }
  }

  #findNewest() {
    return this.#conversation.turns.findLast((turn) => turn.inspectable);
  }

  #draw(turn, context) {
    const parts = this.#parts;
    const { total_tokens: total, budget_tokens: budget } = context;
    parts.excerpt.textContent = turn.line;
    parts.total.textContent = gettext("%(total)s of %(budget)s tokens", { total, budget });
    parts.model.textContent = context.model ? `${context.model} · ${LAYOUTS[context.layout]}` : gettext("No model was called.");
    parts.cost.textContent = gettext("Cost: %(cost)s.", { cost: describeCost(context.usage) });
    parts.warnings.replaceChildren(
      ...context.warnings.map((text) => build("p", { className: "message warning" }, translateMessage(text))),
    );
    parts.bar.replaceChildren(...context.sections.map(({ tokens }) => drawShare(tokens / budget)));
    const opened = [...parts.sections.querySelectorAll("[open]")].map(({ dataset }) => dataset.title);
    const sections = context.sections.map(drawSection);
    for (const section of sections) section.open = opened.includes(section.dataset.title);
    parts.sections.replaceChildren(...sections);
    parts.scriptRuns.replaceChildren(...context.scripts.map(drawScriptRun));
    parts.scriptHeading.hidden = context.scripts.length === 0;
    parts.dropped.replaceChildren(...context.dropped.map(drawItem));
    parts.nothingDropped.hidden = context.dropped.length > 0;
    parts.report.hidden = false;
  }
}

function drawShare(fraction) {
  const share = build("span");
  share.style.width = `${fraction * 100}%`;
  return share;
}

function drawSection({ name, title, tokens, items }, index, sections) {
  const section = cloneTemplate("context-section-template");
  const parts = findParts(section);
  // The cached layout sends the steady part of a section early, and the rest late.
  const isRepeat = sections.findIndex((other) => other.title === title) < index;
  parts.title.textContent = section.dataset.title = isRepeat ? gettext("%(title)s, continued", { title: translateMessage(title) }) : translateMessage(title);
  showText(parts.hint, SECTION_HINTS[name]);
  parts.tokens.textContent = formatTokens(tokens);
  parts.items.append(...items.map(drawItem));
  return section;
}

function drawItem({ section, label, why, tokens, text }) {
  const item = cloneTemplate("context-item-template");
  const parts = findParts(item);
  parts.label.textContent = [translateMessage(section), label].filter(Boolean).join(": ");
  parts.heading.hidden = !parts.label.textContent;
  parts.tokens.textContent = formatTokens(tokens);
  showText(parts.why, why);
  showText(parts.text, text);
  return item;
}
