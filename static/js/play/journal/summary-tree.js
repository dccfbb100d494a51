import { cloneTemplate, findParts, showText } from "../../dom.js";
import { OutdatedRow } from "./outdated-row.js";
import { Rows } from "./rows.js";
import { getBlockKey, SummaryNode } from "./summary-node.js";

/** The story's summaries. Only the top and what the player has opened are read. */
export class SummaryTree {
  element = cloneTemplate("summary-tree-template");
  #parts = findParts(this.element);
  #api;
  #roots;
  #outdated;
  // Shared by every level, so that a scene is the same node once a chapter has taken it in.
  #nodes = new Map();
  #reads = 0;

  constructor({ api, onChange }) {
    const findNode = (key) => {
      if (!this.#nodes.has(key)) this.#nodes.set(key, new SummaryNode({ api, onChange, findNode }));
      return this.#nodes.get(key);
    };
    this.#api = api;
    this.#roots = new Rows(this.#parts.roots, findNode);
    this.#outdated = new Rows(this.#parts.outdated, () => new OutdatedRow({ api, onChange }));
  }

  async refresh() {
    const read = ++this.#reads;
    try {
      const top = await this.#readBranch();
      const outdated = await Promise.all(top.outdated.map((each) => this.#addSuccessor(each)));
      // A slow answer must not overwrite a newer one.
      if (read === this.#reads) this.#draw(top.entries, outdated);
    } catch (error) {
      showText(this.#parts.loadProblem, error.message);
    }
  }

  async #readBranch(block) {
    const branch = await this.#api.readSummaries(block);
    const opened = branch.entries.filter((entry) => this.#isOpen(entry));
    await Promise.all(opened.map(async (entry) => (entry.branch = await this.#readBranch(entry))));
    return branch;
  }

  /** A new entry is open if it takes in one that the player is using. */
  #isOpen(entry) {
    const holds = ({ level, start }) =>
      level < entry.level && entry.start <= start && start < entry.end;
    return (
      this.#nodes.get(getBlockKey(entry))?.isOpen ??
      [...this.#nodes.values()].some((node) => holds(node.entry) && (node.isOpen || node.isEditing))
    );
  }

  async #addSuccessor(outdated) {
    const { level, start } = outdated;
    const { entries } = await this.#api.readSummaries({ level: level + 1, start });
    return { ...outdated, successor: entries.find((entry) => entry.start === start).summary };
  }

  #draw(entries, outdated) {
    const focused = document.activeElement;
    this.#roots.show(entries, getBlockKey);
    this.#outdated.show(outdated);
    // Moving a node into its chapter drops the focus.
    if (focused !== document.activeElement) focused.focus({ preventScroll: true });
    for (const [key, node] of this.#nodes) {
      if (!this.element.contains(node.element)) this.#nodes.delete(key);
    }
    this.#parts.none.hidden = entries.length > 0;
    showText(this.#parts.loadProblem, "");
  }
}
