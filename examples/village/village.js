// The game's rules. They run on the game's server, which alone has the owner's token.
import { randomInt } from "node:crypto";
import { setTimeout as wait } from "node:timers/promises";

const DISTRACTED_MS = 6000;
const QUEST = "Get out of the gate";

const GATE_TRIGGER = {
  slug: "close-the-gate",
  title: "The gate comes down",
  text: "Bram believes that you are a thief, and drops the gate.",
  npc: "bram",
  keys: ["cake"],
  secondary_keys: ["steal", "steals", "stealing", "stole", "stolen", "theft", "thief"],
  route: "player",
  state: { quests: { [QUEST]: "failed" } },
};

/** Write the village. Doing it again changes nothing. */
export async function buildVillage(hearsay) {
  const game = await hearsay.game("honey-cake");
  await game.lockPersona("marta", {
    archetype: "village baker, proud of her honey cake",
    tone: "warm and chatty",
    fallbackLine: "One moment, dear. The oven wants me.",
  });
  await game.lockPersona("bram", {
    archetype: "guard of the village gate, who can't abide thieves",
    tone: "gruff and brief",
    attachmentStyle: "anxious",
    stubbornness: 0.1,
    fallbackLine: "Hm. Wait there.",
  });
  await game.createSocialLink("marta", "bram", { relationship: "her brother", leakChance: 1 });

  const { results } = await hearsay.request("GET", `v1/triggers/?world=${game.world}`);
  if (!results.some(({ slug }) => slug === GATE_TRIGGER.slug)) {
    await hearsay.request("POST", "v1/triggers/", { ...GATE_TRIGGER, world: game.world });
  }
  return game;
}

/** One player's day in the village. What the villagers learn of it is kept from other players. */
export class Visit {
  playerId = `Traveler ${randomInt(1e5, 1e6)}`;
  #hearsay;
  #game;
  #hasCake = false;
  #distractedUntil = 0;

  constructor(hearsay, game) {
    this.#hearsay = hearsay;
    this.#game = game;
  }

  ring() {
    this.#distractedUntil = Date.now() + DISTRACTED_MS;
    return { distractedMs: DISTRACTED_MS };
  }

  /** Only Marta can see this. Whatever Bram comes to know, he has from her. */
  async steal() {
    const isSeen = !this.#hasCake && Date.now() > this.#distractedUntil;
    if (isSeen) {
      const theft = { speaker: this.playerId, text: "*I steal your honey cake, Marta*" };
      await this.#game.npc("marta").observe([theft], { playerId: this.playerId });
    }
    this.#hasCake = true;
    return { isSeen };
  }

  /** Nobody outruns the news, however long Hearsay takes to spread it. */
  async leave() {
    const upkeep = `game/v1/adventures/${this.#game.id}/upkeep`;
    while ((await this.#hearsay.request("GET", upkeep)).pending) await wait(300);
    const { quests } = await this.#game.state(this.playerId);
    return { isOut: quests[QUEST] !== "failed", hasCake: this.#hasCake };
  }
}
