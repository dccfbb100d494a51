import { findParts, showText } from "../../dom.js";
import { gettext, ngettext } from "../../i18n.js";
import { MemoryList } from "../journal/memory-list.js";
import { SummaryTree } from "../journal/summary-tree.js";
import { watchUpkeep } from "../upkeep-watch.js";

/** What the narrator remembers. While it is in sight, it follows the story and its upkeep. */
export class JournalView {
  #root;
  #parts;
  #current;
  #readUpkeep;

  constructor(root, { api, conversation }) {
    this.#root = root;
    this.#readUpkeep = watchUpkeep(api, () => this.#follow());
    this.#parts = findParts(root);
    const { journalSearch: form, journalViews: choices } = this.#parts;
    const { search } = form.elements;

    // Forgetting also marks the replies that rested on it.
    const shared = { api, onChange: () => Promise.all([this.show(), conversation.refresh()]) };
    const list = (query, whenEmpty) => new MemoryList(query, { ...shared, whenEmpty });
    const views = {
      story: new SummaryTree(shared),
      pinned: list({ pinned: true }, gettext("No memory is pinned. Pin one to keep it in the narrator's mind.")),
      forgotten: list({ forgotten: true }, gettext("Nothing has been forgotten.")),
    };
    const showChosen = () => {
      search.value = "";
      this.#switchTo(views[choices.elements.view.value]);
    };

    this.#current = views.story;
    this.#parts.journalPage.append(this.#current.element);
    choices.addEventListener("change", showChosen);
    search.addEventListener("input", () => search.value || this.#leaveSearch());
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!search.value.trim()) return this.#leaveSearch();
      for (const choice of choices.elements.view) choice.checked = false;
      this.#switchTo(list({ search: search.value }, gettext("No memory matches that.")));
    });
    conversation.addEventListener("change", () => this.#follow());
  }

  async show() {
    const hadFocus = this.#root.contains(document.activeElement);
    // Upkeep is read first: if none is pending, what is read next is final.
    await this.#showUpkeep();
    await this.#current.refresh();
    // The button that was pressed may have gone with its row.
    if (hadFocus && document.activeElement === document.body) {
      this.#parts.journalPage.focus({ preventScroll: true });
    }
  }

  #follow() {
    if (!this.#root.closest("[hidden]")) this.show();
  }

  #leaveSearch() {
    const { view } = this.#parts.journalViews.elements;
    if (!view.value) view[0].click();
  }

  #switchTo(view) {
    this.#current = view;
    this.#parts.journalPage.replaceChildren(view.element);
    this.show();
  }

  async #showUpkeep() {
    const { upkeepPending, upkeepFailed } = this.#parts;
    const upkeep = await this.#readUpkeep();
    if (!upkeep) return showText(upkeepPending, "");

    const { pending, failed } = upkeep;
    const idle = failed ? "" : gettext("Up to date");
    showText(upkeepPending, pending ? ngettext("Catching up: %(count)s job", "Catching up: %(count)s jobs", pending) : idle);
    const failure = ngettext(
      "%(count)s upkeep job failed. No turn is lost, and the admin shows why.",
      "%(count)s upkeep jobs failed. No turn is lost, and the admin shows why.",
      failed,
    );
    showText(upkeepFailed, failed ? failure : "");
  }
}
