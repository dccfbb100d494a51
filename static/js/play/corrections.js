import { gettext } from "../i18n.js";
import { confirmAction } from "./confirm.js";

/** Return a warning about what a turn or a memory has in `corrections_at_risk`, or "". */
export function describeRisk({ corrections_at_risk: corrections }) {
  const losses = corrections.map((name) => gettext("%(name)s will no longer be sent to the model.", { name }));
  return losses.join(" ");
}

/** Resolves to whether to go on, and asks only if a correction would be undone. */
export async function confirmRisk(subject, verb) {
  const question = gettext("Take a correction out of the prompt?");
  const detail = describeRisk(subject);
  return !detail || (await confirmAction({ question, detail, verb }));
}
