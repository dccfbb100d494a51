// The page. It talks to the villagers with a player's token, and leaves deeds to the game's server.
import { Hearsay } from "/hearsay-client/index.js";

const NAMES = { marta: "Marta", bram: "Bram" };
const HOSTILE_BELOW = -0.2;
const WALK_MS = 1500;

const find = (selector) => document.querySelector(selector);
const scene = find("#scene");
const wait = (ms) => new Promise((wake) => setTimeout(wake, ms));

function note(text, kind = "story") {
  const line = Object.assign(document.createElement("li"), { className: kind, textContent: text });
  find("#log").append(line);
  line.scrollIntoView({ block: "nearest" });
  return line;
}

function complain(error) {
  note(`${error.message} Reload the page if this goes on.`, "fault");
}

async function post(path, token = "") {
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(path, { method: "POST", headers });
  if (!response.ok) throw new Error(`The village answered ${response.status}.`);
  return response.json();
}

const { adventure, playerId, token } = await post("/visits").catch((error) => {
  complain(error);
  throw error;
});
const game = new Hearsay({ url: location.origin, token }).adventure(adventure);

async function showFeelings() {
  for (const npc of Object.keys(NAMES)) {
    const { mood, trust } = await game.npc(npc).status(playerId);
    const stance = trust < HOSTILE_BELOW ? "Against you" : "No quarrel";
    find(`#${npc} small`).textContent = `${stance}, ${mood}`;
    find(`#${npc} meter`).value = trust;
    scene.classList.toggle(`${npc}-hostile`, trust < HOSTILE_BELOW);
  }
}

async function followEvents() {
  for await (const event of game.events({ playerId })) {
    if (event.type === "rumor") {
      scene.classList.add("rumor");
      note(`${NAMES[event.heardFrom]} tells ${NAMES[event.npc]} about you.`, "rumor");
    }
    if (event.type === "trigger" || event.type === "trigger_undone") {
      scene.classList.toggle("closed", event.type === "trigger");
      note(event.text ?? "The gate rises.", "trigger");
    }
    showFeelings().catch(complain);
  }
}

async function talk(npc, text) {
  note(`You: ${text}`, "you");
  const line = note(`${NAMES[npc]}: …`, "said");
  const gate = scene.classList.contains("closed") ? "closed" : "open";
  const situation = `It is dusk in the village square. The gate is ${gate}.`;
  for await (const draft of game.npc(npc).stream(playerId, text, { situation, maxTokens: 80 })) {
    line.textContent = draft.waiting ?? `${NAMES[npc]}: ${draft.text}`;
    line.scrollIntoView({ block: "nearest" });
    if (draft.reply?.degraded) note(draft.reply.warnings.join(" "), "fault");
  }
}

async function walk(place) {
  if (scene.dataset.at === place) return;
  scene.dataset.at = place;
  await wait(WALK_MS);
}

let lookingBack;

const deeds = {
  async ring() {
    await walk("bell");
    const { distractedMs } = await post("/deeds/ring", token);
    note("The bell clangs. Marta turns to look for the fire.");
    scene.classList.add("distracted");
    clearTimeout(lookingBack);
    lookingBack = setTimeout(() => scene.classList.remove("distracted"), distractedMs);
  },
  async steal() {
    await walk("stall");
    const { isSeen } = await post("/deeds/steal", token);
    scene.classList.add("stolen");
    find("[data-deed=steal]").hidden = true;
    note(isSeen ? "You take the cake. Marta sees it all." : "You take the cake. Nobody sees.");
  },
  async leave() {
    await walk("gate");
    note("Bram looks you over, and takes his time.");
    const { isOut, hasCake } = await post("/deeds/leave", token);
    if (isOut && !hasCake) return note("You aren't leaving without that cake.");
    note(isOut ? "You stroll out with the cake. You win." : "The gate is shut. You lose.", "end");
    if (isOut) scene.dataset.at = "away";
    for (const button of document.querySelectorAll("[data-deed]")) button.hidden = true;
    find("#again").hidden = false;
  },
};

/** Keep a set of controls off while its work goes on. */
async function occupy(fieldset, work) {
  const focused = document.activeElement;
  fieldset.disabled = true;
  await work.catch(complain);
  fieldset.disabled = false;
  if (document.activeElement === document.body) focused.focus({ preventScroll: true });
}

find("#deeds").addEventListener("click", ({ target }) => {
  if (target.dataset.deed) occupy(find("#deeds"), deeds[target.dataset.deed]());
});
find("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const { npc, text } = event.target.elements;
  if (text.value.trim()) occupy(find("#talk"), talk(npc.value, text.value));
  text.value = "";
});

find("#deeds").disabled = find("#talk").disabled = false;
showFeelings().catch(complain);
followEvents().catch(complain);
