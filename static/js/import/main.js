import { findParts, onPress, setAvailable } from "../dom.js";
import { PendingFile } from "./pending-file.js";

const JAVASCRIPT = /\.js(\.txt)?$/i;

const root = document.getElementById("importer");
const { zone, picker, choices, world, files, actions, confirm, cancel } = findParts(root);

let pending = [];
// One request at a time, so that each sees what the one before it stored.
let queue = Promise.resolve();
let tasksLeft = 0;

function enqueue(task) {
  tasksLeft += 1;
  showControls();
  queue = queue.then(task).catch(reportError).finally(() => {
    tasksLeft -= 1;
    showControls();
  });
}

function showControls() {
  choices.hidden = actions.hidden = pending.every((file) => file.isStored);
  setAvailable(confirm, tasksLeft === 0 && pending.some((file) => file.isReady));
  setAvailable(cancel, tasksLeft === 0);
  world.disabled = tasksLeft > 0;
}

function add(chosen) {
  // The files of a script make one import.
  const script = [...chosen].filter((file) => JAVASCRIPT.test(file.name));
  const singles = [...chosen].filter((file) => !script.includes(file)).map((file) => [file]);
  for (const group of script.length ? [...singles, script] : singles) {
    const added = new PendingFile(group, root.dataset.url);
    pending.push(added);
    files.append(added.element);
    enqueue(() => added.preview(world.value));
  }
  root.scrollIntoView({ block: "start" });
}

function takeChosen(event) {
  // The admin's theme listens to every file input, and fails on one that it didn't make.
  event.stopImmediatePropagation();
  add(picker.files);
  picker.value = "";
}

picker.addEventListener("change", takeChosen, { capture: true });

world.addEventListener("change", () => {
  for (const file of pending) if (!file.isStored) enqueue(() => file.preview(world.value));
});

onPress(confirm, () => {
  for (const file of pending) if (file.isReady) enqueue(() => file.store(world.value));
  enqueue(() => {
    pending = pending.filter((file) => file.isReady);
    files.querySelector("a:not([hidden])")?.focus();
  });
});

onPress(cancel, () => {
  for (const file of pending) file.element.remove();
  pending = [];
  showControls();
  picker.focus();
});

// The whole page takes a drop, since one that missed the zone would open the file instead.
document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  zone.classList.add("is-target");
});
document.addEventListener("dragleave", () => zone.classList.remove("is-target"));
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  zone.classList.remove("is-target");
  add(event.dataTransfer.files);
});
