import { confirmAction } from "./confirm.js";

/** Return a warning about what a turn or a memory has in `corrections_at_risk`, or "". */
export function describeRisk({ corrections_at_risk: corrections }) {
  if (corrections.length === 0) return "";
  return `${corrections.join(". ")}. The model will no longer read those words. A pinned summary waits in the journal, where you can use it again.`;
}

/** Resolves to whether to go on, and asks only if a correction would be undone. */
export async function confirmRisk(subject, verb) {
  const detail = describeRisk(subject);
  return !detail || (await confirmAction({ question: "Take a correction out of the prompt?", detail, verb }));
}
