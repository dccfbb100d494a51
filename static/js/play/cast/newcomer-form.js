import { findParts, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { listFields, showFormError } from "../panels/fields.js";

/** Run the form that makes a character of someone in the story. */
export function runNewcomerForm(form, { api, onMade }) {
  const { name, description } = form.elements;
  const { newcomerProblem: problem, newcomerSource: source } = findParts(form);
  let suggested = "";
  let suggesting;
  let saving = false;

  async function suggest() {
    const asked = name.value;
    if (!asked.trim()) return;
    const suggestion = await api.suggestCharacter(asked);
    // The player's own words are never replaced.
    if (name.value !== asked || description.value !== suggested) return;
    description.value = suggested = suggestion.description;
    showText(source, suggested ? gettext("Taken from the story.") : gettext("The story has not named them lately."));
  }

  async function save() {
    await suggesting;
    const values = listFields(form).map((field) => [field.name, field.value]);
    const { slug } = await api.addCharacter(Object.fromEntries(values));
    form.reset();
    suggested = "";
    showText(source, "");
    showFormError(form, problem, null);
    await onMade(slug);
  }

  const showProblem = (error) => showFormError(form, problem, error);
  name.addEventListener("change", () => (suggesting = suggest().catch(showProblem)));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (saving) return;
    saving = true;
    await save().catch(showProblem);
    saving = false;
  });
}
