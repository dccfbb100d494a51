import { findParts, showText } from "../../dom.js";

/** Returns a function that makes a call and says how it went in the section's two lines. */
export function reportIn(section) {
  const { problem, outcome } = findParts(section);
  return async (call) => {
    showText(problem, "");
    outcome.textContent = "";
    try {
      outcome.textContent = (await call()) ?? "";
    } catch (error) {
      showText(problem, error.message);
    }
  };
}
