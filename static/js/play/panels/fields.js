// Moves values between a form's named fields and the API's JSON.

import { showText } from "../../dom.js";

const LIST_SEPARATOR = /[,，、\n]/;

export function listFields(form) {
  return [...form.elements].filter((field) => field.name);
}

export function readField(field) {
  if (field.type === "checkbox") return field.checked;
  if (field.type === "number") return field.value === "" ? null : field.valueAsNumber;
  if (!("list" in field.dataset)) return field.value;
  return field.value
    .split(LIST_SEPARATOR)
    .map((item) => item.trim())
    .filter(Boolean);
}

export function writeField(field, value) {
  if (field.type === "checkbox") field.checked = value;
  else field.value = Array.isArray(value) ? value.join(", ") : (value ?? "");
}

/** Show why a save failed and mark the fields to blame. With no error, clear both. */
export function showFormError(form, line, error) {
  showText(line, error?.message);
  const fields = listFields(form);
  for (const field of fields) field.ariaInvalid = String(Boolean(error?.fieldErrors?.[field.name]));
  const first = fields.find((field) => field.ariaInvalid === "true");
  first?.closest("details")?.setAttribute("open", "");
  first?.focus();
}
