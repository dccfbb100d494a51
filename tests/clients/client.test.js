import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import * as client from "hearsay-client";

const { Hearsay } = client;
const { HEARSAY: url, TOKEN: token, LOSSY, SILENT } = process.env;
const hearsay = new Hearsay({ url, token });
const GIVE = {
  name: "give",
  parameters: {
    type: "object",
    properties: { itemName: { type: "string" }, how_many: { type: "integer" } },
  },
};

async function openInn() {
  const game = await hearsay.game(randomUUID());
  await game.lockPersona("marta", { archetype: "innkeeper", fallbackLine: "One moment, dear." });
  await game.lockPersona("bram", { archetype: "guard" });
  return game;
}

async function listMemories(game, npc = "marta") {
  const memories = await game.npc(npc).recall("ana", "ledger story mill slowly so", { limit: 99 });
  return memories.map(({ text }) => text).sort();
}

async function collect(items, count = Number.POSITIVE_INFINITY) {
  const found = [];
  for await (const item of items) if (found.push(item) === count) break;
  return found;
}

test("a game observes, acts, ticks, saves and loads", async () => {
  const game = await openInn();
  await game.save("Before the storm?");
  const event = { speaker: "Ana", text: "I hid the ledger.", at: new Date(0) };

  assert.deepEqual(await game.observe([event], { npcs: ["marta", "bram"] }), ["marta", "bram"]);
  const [memory] = await game.npc("bram").recall("ana", "ledger");
  assert.deepEqual([memory.text, Date.parse(memory.at)], [event.text, 0]);
  const reply = await game.npc("marta").chat("ana", "Two ales.", { allowedActions: [GIVE] });
  assert.deepEqual(reply.actions, [{ name: "give", arguments: { itemName: "ale", how_many: 2 } }]);
  assert.equal(typeof reply.turnId, "number");
  const tick = await game.npc("marta").tick({ playerId: "ana", elapsedSeconds: 1, gameTime: "dusk" });
  assert.equal(tick.activity, "conversation");
  await game.setState("ana", { inventory: { oldKey: 1 } });
  assert.deepEqual((await game.state("ana")).inventory, { oldKey: 1 });
  await game.npc("bram").update({ playerId: "ana", trust: -0.5 });
  assert.equal((await game.npc("bram").status("ana")).trust, -0.5);

  const loaded = await game.load("Before the storm?");

  assert.deepEqual(await game.saves(), [loaded]);
  assert.deepEqual(await listMemories(game, "bram"), []);
});

test("a lost answer is fetched again, and nothing is stored twice", async () => {
  const game = await openInn();
  const far = new Hearsay({ url: LOSSY, token, strict: true }).adventure(game.id);

  await far.npc("marta").chat("ana", "I hid the ledger.");
  const drafts = await collect(far.npc("marta").stream("ana", "A story, please."));
  await far.npc("marta").observe([{ speaker: "Bo", text: "The ledger is wet." }]);

  assert.equal(drafts.at(-1).reply.text, "Once there was a mill.");
  assert.ok(drafts.length > 1);
  assert.ok(drafts.every(({ text }) => "Once there was a mill.".startsWith(text)));
  assert.deepEqual(await listMemories(game), [
    "A story, please.",
    "I hid the ledger.",
    "Is that so?",
    "Once there was a mill.",
    "The ledger is wet.",
  ]);
  await assert.rejects(far.npc("marta").tick(), client.UnreachableError);

  const [first, second] = await collect(far.events(), 2);
  assert.deepEqual([first.text, second.text], ["Is that so?", "Once there was a mill."]);
  assert.deepEqual(await collect(game.events({ after: first.cursor }), 1), [second]);
  const signal = AbortSignal.timeout(50);
  assert.deepEqual(await collect(game.events({ after: second.cursor, signal })), []);
});

test("a slow model gives the persona's holding line, and a silent server the client's", async () => {
  const game = await openInn();
  const [marta, timeoutMs] = [game.npc("marta"), 100];
  const silent = new Hearsay({ url: SILENT, token, timeoutMs }).adventure(game.id);
  const held = silent.npc("marta").chat("ana", "Hello.", { holdingLine: "Eh?" });

  const options = { timeoutMs, requestId: "1" };
  const reply = await marta.chat("ana", "Speak slowly.", options);
  assert.deepEqual([reply.text, reply.degraded], ["One moment, dear.", true]);
  const strictly = collect(marta.stream("ana", "Speak slowly.", { ...options, strict: true }));
  await assert.rejects(strictly, { name: "ServerError", code: "timeout" });
  assert.deepEqual(await listMemories(game), ["Speak slowly."]);

  await assert.rejects(silent.state("ana"), { name: "UnreachableError", code: "timeout" });
  assert.deepEqual([(await held).text, (await held).degraded], ["Eh?", true]);
});

test("a caller's mistake is thrown by its kind, and stores nothing", async () => {
  const game = await openInn();
  const stranger = new Hearsay({ url, token: "wrong" }).adventure(game.id);
  const ana = new Hearsay({ url, token: await game.playerToken("ana") }).adventure(game.id);
  const allowedActions = [{ name: "give", parameters: { type: "thing" } }];

  await assert.rejects(stranger.npc("marta").chat("ana", "The ledger."), client.AuthError);
  await assert.rejects(collect(stranger.events()), { name: "AuthError", status: 401 });
  await assert.rejects(ana.save("mine"), { name: "AuthError", status: 403 });
  await assert.rejects(game.load("never"), client.NotFoundError);
  await assert.rejects(collect(ana.npc("nobody").stream("ana", "Hi.")), client.NotFoundError);
  await assert.rejects(ana.npc("marta").chat("ana", "The ledger.", { allowedActions }), (error) => {
    assert.match(Object.keys(error.errors)[0], /^allowed_actions/);
    return error instanceof client.InvalidError;
  });
  assert.deepEqual(await listMemories(game), []);

  await ana.npc("marta").chat("ana", "One.", { requestId: "1" });
  await assert.rejects(ana.npc("marta").chat("ana", "Two.", { requestId: "1" }), {
    name: "ConflictError",
  });
});
