import { build } from "../dom.js";
import { request } from "../http.js";
import { describeError } from "./bench.js";

/** List how the saved script has failed in play, the latest first. */
export async function showFailures(container, editor, worldPath) {
  const { results } = await request("GET", `${worldPath}script-errors/`);
  const panels = results.map((failure) => {
    const panel = describeError(failure, editor);
    panel.append(build("p", { className: "studio-hint" }, `In play, last on ${new Date(failure.at).toLocaleString()}.`));
    return panel;
  });
  container.replaceChildren(...panels);
  container.hidden = panels.length === 0;
}
