import { build, formatCount } from "../dom.js";
import { request } from "../http.js";
import { STUDIO } from "./api.js";

const PAUSE_MS = 300;

/** Keep a count under each field that goes into a prompt, and their sum against the budget. */
export function startTokens({ meter, total }, { fixedTokens }) {
  const fields = [...document.querySelectorAll("[data-counted]")];
  const counters = new Map(fields.map((field) => [field.name, addCounter(field)]));
  let timer, latest;

  async function count() {
    const texts = Object.fromEntries(fields.map((field) => [field.name, field.value]));
    const asked = (latest = request("POST", `${STUDIO}tokens/`, { texts }));
    try {
      const answer = await asked;
      if (asked === latest) show(answer);
    } catch (failure) {
      total.textContent = failure.message;
    }
  }

  function show({ tokens, budget_tokens: budget }) {
    let sum = Number(fixedTokens);
    for (const [name, counter] of counters) {
      counter.textContent = tokens[name] ? formatCount(tokens[name], "token") : "";
      sum += tokens[name];
    }
    meter.value = sum / budget;
    const verdict = sum > budget ? ": too long to fit" : "";
    total.textContent = `${sum.toLocaleString("en")} of ${formatCount(budget, "token")}${verdict}`;
  }

  for (const field of fields) {
    field.addEventListener("input", () => {
      clearTimeout(timer);
      timer = setTimeout(count, PAUSE_MS);
    });
  }
  count();
}

function addCounter(field) {
  const counter = build("span", { className: "studio-count" });
  const holder = build("div", { className: "studio-counted" });
  field.replaceWith(holder);
  holder.append(field, counter);
  return counter;
}
