import { isComposing } from "../dom.js";

const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

/** The tabs beside the story, a sheet on phones. A tab's view loads itself in `show()`. */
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
    this.#tabs.forEach((tab, index) => {
      tab.addEventListener("click", () => this.open(tab.dataset.tab));
      tab.addEventListener("keydown", ({ key }) => {
        const step = ARROW_STEPS[key];
        if (step) this.#tabs.at((index + step) % this.#tabs.length).click();
      });
    });
  }

  /** Open a tab, handing `subject` to its view. */
  open(name = this.#current, subject) {
    if (!this.#panel.contains(document.activeElement)) this.#opener = document.activeElement;
    this.#current = name;
    this.#panel.hidden = false;
    this.#toggle.ariaExpanded = "true";
    for (const tab of this.#tabs) {
      const selected = tab.dataset.tab === name;
      tab.ariaSelected = String(selected);
      tab.tabIndex = selected ? 0 : -1;
      document.getElementById(tab.getAttribute("aria-controls")).hidden = !selected;
      if (selected) tab.focus();
    }
    this.#views[name]?.show(subject);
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
