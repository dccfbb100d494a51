import { build, findParts } from "../dom.js";
import { request } from "../http.js";
import { attempt, findWorldPath, onSubmit } from "../studio/api.js";
import { startBench } from "./bench.js";
import { CodeEditor, namePart, PARTS } from "./code-editor.js";
import { showFailures } from "./failures.js";

// Comparing megabytes of text at every key would slow the typing.
const PAUSE_MS = 200;
const CONFLICT =
  "Edit conflict: someone else changed this while you were writing. Yours is still in the editor. " +
  "Take what you want from theirs, below, and save again. The history keeps theirs.";

const root = document.getElementById("script-editor");
const elements = findParts(root);
const { saving, status, off, error, theirs } = elements;
const { enabled } = saving.elements;
const worldPath = findWorldPath(root.dataset.world);
const path = `${worldPath}scripts/`;

// The script as the server last gave it.
let stored;
let pause;

const editor = new CodeEditor(elements, () => {
  clearTimeout(pause);
  pause = setTimeout(showUnsaved, PAUSE_MS);
});

function readEdits() {
  const edited = PARTS.filter((part) => editor.read(part) !== stored[part]);
  const edits = Object.fromEntries(edited.map((part) => [part, editor.read(part)]));
  return enabled.checked === stored.enabled ? edits : { ...edits, enabled: enabled.checked };
}

function showUnsaved(savedNote = "") {
  clearTimeout(pause);
  const edited = Object.keys(readEdits());
  editor.markUnsaved(edited);
  status.textContent = edited.length ? "Not saved yet" : savedNote;
  off.hidden = stored.enabled;
}

/** Go on from the server's script. Return the texts in which it brought someone else's changes. */
function adopt(script, sent = {}) {
  const before = { ...stored, ...sent };
  const changed = PARTS.filter((part) => script[part] !== before[part]);
  for (const part of changed) if (editor.read(part) === before[part]) editor.write(part, script[part]);
  if (enabled.checked === before.enabled) enabled.checked = script.enabled;
  stored = script;
  return changed.filter((part) => !(part in sent));
}

function showTheirs(parts) {
  const boxes = parts.map((part) => {
    const box = build("textarea", { className: "script-text", readOnly: true, value: stored[part] });
    return build("label", {}, `Their ${part} text`, box);
  });
  theirs.replaceChildren(...boxes);
  theirs.hidden = !parts.length;
}

async function save() {
  const edits = readEdits();
  try {
    const merged = adopt(await request("PATCH", path, { ...edits, based_on: stored.version }), edits);
    const note = ` Someone else changed this while you were writing (${merged.map(namePart).join(", ")}). Both were kept.`;
    showTheirs([]);
    showUnsaved(`Saved.${merged.length ? note : ""}`);
    await showFailures(elements.failures, editor, worldPath);
  } catch (failure) {
    if (failure.code !== "edit_conflict") throw failure;
    showTheirs(adopt(await request("GET", path)).filter((part) => editor.read(part) !== stored[part]));
    showUnsaved();
    throw new Error(CONFLICT);
  }
}

attempt(error, async () => {
  stored = await request("GET", path);
  editor.open(stored);
  enabled.checked = stored.enabled;
  saving.inert = false;
  showUnsaved();
  startBench(elements, editor, path);

  onSubmit(saving, error, save);
  enabled.addEventListener("change", () => showUnsaved());
  document.addEventListener("keydown", (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    saving.requestSubmit();
  });
  window.addEventListener("beforeunload", (event) => {
    if (Object.keys(readEdits()).length) event.preventDefault();
  });
  await showFailures(elements.failures, editor, worldPath);
});
