import { findParts, showText } from "../../dom.js";
import { formatTokens, gettext, ngettext, translateMessage } from "../../i18n.js";
import { listFields, readField, showFormError, writeField } from "./fields.js";
import { describeCost, describeFixedLimit, describeLowered, describeMostCost } from "./token-costs.js";

/** The adventure's own settings. Only what the player touched is saved, or overrides the world. */
export class SettingsView {
  #adventure;
  #parts;
  #touched = new Set();

  constructor(root, adventure) {
    this.#adventure = adventure;
    this.#parts = findParts(root);
    const { settingsForm: form, saved } = this.#parts;

    adventure.addEventListener("change", () => this.#draw());
    form.addEventListener("input", ({ target }) => {
      this.#touched.add(target.name);
      saved.textContent = gettext("Not saved yet");
    });
    // The browser can't point at a bad value inside a closed disclosure.
    form.addEventListener(
      "invalid",
      ({ target }) => target.closest("details")?.setAttribute("open", ""),
      { capture: true },
    );
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const names = [...this.#touched];
      this.#save(Object.fromEntries(names.map((name) => [name, readField(form.elements[name])])));
    });
    form.addEventListener("click", ({ target }) => {
      const name = target.dataset.restore ?? target.dataset.automate;
      if (!name) return;
      form.elements[name].focus();
      this.#save({ [name]: null });
    });
  }

  async show() {
    const { loadProblem } = this.#parts;
    await this.#adventure.refresh().then(
      () => showText(loadProblem, ""),
      (error) => showText(loadProblem, error.message),
    );
  }

  async #save(changes) {
    const { settingsForm: form, error, saved } = this.#parts;
    const sent = Object.keys(changes).map((name) => [name, form.elements[name].value]);
    try {
      await this.#adventure.change(changes);
    } catch (failure) {
      return showFormError(form, error, failure);
    }
    for (const [name, value] of sent) {
      if (form.elements[name].value === value) this.#touched.delete(name);
    }
    showFormError(form, error, null);
    saved.textContent = this.#touched.size ? gettext("Not saved yet") : gettext("Saved");
    this.#draw();
  }

  #draw() {
    const { details } = this.#adventure;
    const { settingsForm: form, model, usage } = this.#parts;
    form.hidden = false;
    for (const field of listFields(form)) {
      if (!this.#touched.has(field.name)) writeField(field, details[field.name]);
    }
    for (const button of form.querySelectorAll("[data-restore]")) {
      button.hidden = !details.world || !details.overridden.includes(button.dataset.restore);
    }
    for (const button of form.querySelectorAll("[data-automate]")) {
      button.hidden = details.automatic.includes(button.dataset.automate);
    }
    model.textContent = translateMessage(details.model.label);
    usage.textContent = describeUsage(details.usage);
    const { fixedLimit, lastCost, mostCost, lowered } = this.#parts;
    const last = details.last_reply_usage;
    showText(fixedLimit, describeFixedLimit(details));
    showText(lastCost, last && gettext("Last reply: %(cost)s.", { cost: describeCost(last) }));
    mostCost.textContent = describeMostCost(details.limits);
    showText(lowered, describeLowered(details));
  }
}

function describeUsage({ input_tokens, output_tokens, cached_tokens, calls }) {
  const values = { read: formatTokens(input_tokens), cached: cached_tokens, written: output_tokens };
  values.calls = ngettext("%(count)s call", "%(count)s calls", calls);
  return cached_tokens
    ? gettext("%(read)s read (%(cached)s cached) and %(written)s written, in %(calls)s.", values)
    : gettext("%(read)s read and %(written)s written, in %(calls)s.", values);
}
