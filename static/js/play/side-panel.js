import { isComposing } from "../dom.js";

const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

const findPane = (tab) => document.getElementById(tab.getAttribute("aria-controls"));

/**
 * The tabs beside the story, a sheet on phones. A tab's view loads itself in `show()`.
 * A group's pane holds tabs of its own, and opens at the one that was last chosen.
 */
export class SidePanel {
  #panel;
  #toggle;
  #tabs;
  #views;
  #current;
  #opener = null;

  /** `views` holds a view for each `data-tab` that needs one. */
  constructor({ panel, panelToggle, panelClose, scrim }, views) {
    this.#panel = panel;
    this.#toggle = panelToggle;
    this.#views = views;
    this.#tabs = [...panel.querySelectorAll("[role=tab]")];
    this.#current = this.#tabs[0].dataset.tab;

    panelToggle.addEventListener("click", () => (panel.hidden ? this.open() : this.close()));
    panelClose.addEventListener("click", () => this.close());
    scrim.addEventListener("click", () => this.close());
    panel.addEventListener("keydown", (event) => {
      if (event.key !== "Escape" || event.defaultPrevented || isComposing(event)) return;
      event.preventDefault();
      this.close();
    });
    this.#tabs.forEach((tab) => {
      const row = [...tab.parentElement.children];
      tab.addEventListener("click", () => this.open(tab.dataset.tab));
      tab.addEventListener("keydown", ({ key }) => {
        const step = ARROW_STEPS[key];
        if (step) row.at((row.indexOf(tab) + step) % row.length).click();
      });
    });
  }

  /** Open a tab, handing `subject` to its view. */
  open(name = this.#current, subject) {
    if (!this.#panel.contains(document.activeElement)) this.#opener = document.activeElement;
    this.#panel.hidden = false;
    this.#toggle.ariaExpanded = "true";
    const asked = this.#tabs.find((tab) => tab.dataset.tab === name);
    const group = this.#tabs.find((tab) => findPane(tab).contains(asked));
    const members = this.#tabs.filter((tab) => findPane(asked).contains(tab));
    const shown = members.find((tab) => tab.ariaSelected === "true") ?? members[0] ?? asked;
    selectTab(group ?? asked);
    selectTab(shown);
    asked.focus();
    this.#current = shown.dataset.tab;
    this.#views[this.#current]?.show(subject);
  }

  /** Close the panel if it is a sheet over the story. */
  uncover() {
    if (getComputedStyle(this.#panel).position === "fixed") this.close();
  }

  close() {
    this.#panel.hidden = true;
    this.#toggle.ariaExpanded = "false";
    (this.#opener?.isConnected ? this.#opener : this.#toggle).focus({ preventScroll: true });
  }
}

function selectTab(chosen) {
  for (const tab of chosen.parentElement.children) {
    tab.ariaSelected = String(tab === chosen);
    tab.tabIndex = tab === chosen ? 0 : -1;
    findPane(tab).hidden = tab !== chosen;
  }
}
