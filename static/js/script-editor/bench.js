import { build } from "../dom.js";
import { request } from "../http.js";
import { onSubmit } from "../studio/api.js";
import { buildHint, buildList, buildPanel } from "../studio/pieces.js";
import { namePart } from "./code-editor.js";

export function startBench({ bench, benchError, result, tabs }, editor, path) {
  const { hook, text, state, carry } = bench.elements;
  // In the forms in which a turn gives them to each hook.
  const samples = {
    input: "\n> You open the door.\n",
    context: "You stand at the gate of an old keep.\n> You open the door.\n",
    output: "The door creaks open on a dark hall.",
  };
  let last = null;

  const showSample = () => {
    text.value = samples[hook.value];
  };
  text.addEventListener("input", () => {
    samples[hook.value] = text.value;
  });
  hook.addEventListener("change", showSample);
  tabs.addEventListener("change", ({ target }) => {
    if (target.value in samples) hook.value = target.value;
    showSample();
  });
  showSample();
  bench.inert = false;

  onSubmit(bench, benchError, async () => {
    const start = carry.checked && last ? { state: last.state, cards: last.cards } : { state: parseState(state.value) };
    const sources = { library: editor.read("library"), [hook.value]: editor.read(hook.value) };
    const sample = text.value;
    last = await request("POST", `${path}test/`, { hook: hook.value, text: sample, ...sources, ...start });
    editor.markError(last.error);
    const outcome = last.error ? [describeError(last.error, editor)] : [describeText(last, sample), describeChanges(last)];
    result.replaceChildren(...outcome, describeLog(last.log));
    result.scrollIntoView({ block: "nearest" });
  });
}

function parseState(written) {
  try {
    return JSON.parse(written.trim() || "{}");
  } catch (error) {
    throw new Error(`The state isn't valid JSON. ${error.message}`);
  }
}

function buildText(text) {
  return build("pre", { className: "script-text", tabIndex: 0 }, text);
}

export function describeError({ message, text_name: part, line }, editor) {
  const panel = buildPanel(`Error in ${namePart(part)}${line ? `, line ${line}` : ""}`, buildText(message));
  if (line) {
    const button = build("button", { className: "studio-button", type: "button" }, "Go to the line");
    button.addEventListener("click", () => editor.goTo(part, line));
    panel.append(build("div", {}, button));
  }
  return panel;
}

function describeText({ text, stop, milliseconds }, sample) {
  const notes = [text === sample && "The text is unchanged.", stop && "It asked to stop.", `It took ${milliseconds} ms.`];
  return buildPanel("Result", buildText(text), buildHint(notes.filter(Boolean).join(" ")));
}

function describeChanges({ state_changes: state, card_changes: cards, proposals }) {
  const row = (tag, name, value) => [build("span", { className: "studio-tag" }, tag), " ", build("strong", {}, name), ...(value ? [buildText(value)] : [])];
  const rows = [
    ...Object.entries(state.set).map(([name, value]) => row("Set", `state.${name}`, JSON.stringify(value, null, 2))),
    ...state.removed.map((name) => row("Removed", `state.${name}`)),
    ...Object.entries(cards).flatMap(([change, changed]) =>
      changed.map((card) => row(`Card ${change}`, card.title || card.keys, change !== "removed" && card.entry)),
    ),
    ...proposals.map((proposal) => row("Proposed", "", JSON.stringify(proposal))),
  ];
  return buildPanel("Changes", rows.length ? buildList(rows) : buildHint("The state and the cards are unchanged."));
}

function describeLog(lines) {
  return buildPanel("Log", lines.length ? buildText(lines.join("\n")) : buildHint("Nothing was logged."));
}
