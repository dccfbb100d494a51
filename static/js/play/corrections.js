import { confirmAction } from "./confirm.js";

/** Return a warning about what a turn or a memory has in `corrections_at_risk`, or "". */
export function describeRisk({ corrections_at_risk: corrections }) {
  const losses = corrections.map((name) => `${name} will no longer be sent to the model.`);
  return losses.join(" ");
}

/** Resolves to whether to go on, and asks only if a correction would be undone. */
export async function confirmRisk(subject, verb) {
  const question = "Take a correction out of the prompt?";
  const detail = describeRisk(subject);
  return !detail || (await confirmAction({ question, detail, verb }));
}
