import { build, formatCount } from "../dom.js";
import { request } from "../http.js";
import { findWorldPath, onSubmit } from "./api.js";
import { buildHint, buildList, buildPanel } from "./pieces.js";

export function startTester({ form, error, result }, { world }) {
  onSubmit(form, error, async ({ text, npc }) => {
    const body = { text: text.value, npc: npc.value || null };
    const { cards, prompt } = await request("POST", `${findWorldPath(world)}test-triggers/`, body);
    const size = `${prompt.total_tokens.toLocaleString("en")} of ${formatCount(prompt.budget_tokens, "token")}`;
    result.replaceChildren(
      buildPanel("Cards", cards.length ? buildList(cards.map(describeCard)) : buildHint("No card fires.")),
      buildPanel(`The prompt: ${size}`, ...prompt.sections.flatMap(describeSection)),
    );
  });
}

function describeCard({ title, why, tokens, sent }) {
  return [
    build("span", { className: `studio-tag ${sent ? "strong" : ""}` }, sent ? "Sent" : "Left out"),
    " ",
    build("strong", {}, title),
    " ",
    buildHint(`${why} · ${formatCount(tokens, "token")}`),
  ];
}

function describeSection({ title, tokens, items }) {
  return [
    build("h4", {}, `${title} `, buildHint(formatCount(tokens, "token"))),
    build("p", { className: "studio-prose" }, items.map((item) => item.text).join("\n")),
  ];
}
