import { type Connection, RETRY_MS, sleep } from "./connection.js";
import { isOutage, RateLimitError } from "./errors.js";
import { fromServer } from "./names.js";
import { Npc, withRefs } from "./npc.js";
import type {
  Audience,
  EventOptions,
  GameEvent,
  Observation,
  Persona,
  Save,
  SocialLink,
  State,
  StateChanges,
  Witnesses,
} from "./types.js";

// The server says something every 15 seconds, so a feed that is silent for this long is broken.
const SILENCE_MS = 40_000;
const LONGEST_PAUSE_MS = 5_000;

/** One running copy of a world, with all of its players. */
export class Adventure {
  readonly id: string;
  readonly #connection: Connection;
  readonly #path: string;

  constructor(connection: Connection, id: string) {
    this.id = id;
    this.#connection = connection;
    this.#path = `game/v1/adventures/${encodeURIComponent(id)}`;
  }

  npc(slug: string): Npc {
    return new Npc(this.#connection, `${this.#path}/npcs/${encodeURIComponent(slug)}`);
  }

  /** Have several characters witness the same events. Returns the witnesses' slugs. */
  async observe(events: Observation[], who: Witnesses & Audience): Promise<string[]> {
    const body = { ...who, events: withRefs(events) };
    return (await this.#send<{ npcs: string[] }>("POST", "observe", body)).npcs;
  }

  /** The shared state and one player's sheet. */
  state(playerId: string): Promise<State> {
    const path = `${this.#path}/state`;
    return this.#connection.send({ method: "GET", path, query: { playerId } });
  }

  setState(playerId: string, changes: StateChanges): Promise<State> {
    return this.#send("PATCH", "state", { ...changes, playerId });
  }

  /** Make a token that is safe to give to this player's browser. It lasts an hour unless told. */
  async playerToken(playerId: string, options: { seconds?: number } = {}): Promise<string> {
    const body = { ...options, playerId };
    return (await this.#send<{ token: string }>("POST", "player-tokens", body)).token;
  }

  /** Save the whole adventure, in place of any earlier save of this name. */
  async save(slot: string): Promise<Save> {
    return fromServer(await this.#send("PUT", `saves/${encodeURIComponent(slot)}`));
  }

  /** Put the adventure back as it was saved. Its id and its players' tokens stay good. */
  async load(slot: string): Promise<Save> {
    return fromServer(await this.#send("POST", `saves/${encodeURIComponent(slot)}/load`));
  }

  /** List the saves, the newest first. */
  async saves(): Promise<Save[]> {
    return (await this.#send<{ saves: object[] }>("GET", "saves")).saves.map(fromServer<Save>);
  }

  /** Follow events, each once and in order. It waits out any outage, and throws only if refused. */
  async *events({ after, playerId, signal }: EventOptions = {}): AsyncGenerator<GameEvent> {
    const call = { method: "GET", path: `${this.#path}/events`, timeoutMs: SILENCE_MS, signal };
    let pauseMs = RETRY_MS;
    while (!signal?.aborted) {
      try {
        for await (const sent of this.#connection.listen({ ...call, query: { after, playerId } })) {
          after = sent.id;
          pauseMs = RETRY_MS;
          yield fromServer({ ...JSON.parse(sent.data), cursor: after });
        }
      } catch (error) {
        if (signal?.aborted) return;
        if (!(isOutage(error) || error instanceof RateLimitError)) throw error;
        await sleep(error.retryAfter ? error.retryAfter * 1000 : pauseMs, signal);
        pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
      }
    }
  }

  #send<T = object>(method: string, route: string, body?: object): Promise<T> {
    return this.#connection.send({ method, path: `${this.#path}/${route}`, body });
  }
}

/** An adventure, and the world in which its characters are written. */
export class Game extends Adventure {
  /** The world's slug. */
  readonly world: string;
  readonly #connection: Connection;

  constructor(connection: Connection, id: string, world: string) {
    super(connection, id);
    this.world = world;
    this.#connection = connection;
  }

  /** Make a character or replace these traits, and lock them so that play can't change them. */
  lockPersona(npc: string, persona: Persona): Promise<void> {
    return this.#put(["npcs", npc, "persona"], persona);
  }

  /** Let one character pass on to another what it learns. */
  createSocialLink(teller: string, hearer: string, link: SocialLink): Promise<void> {
    return this.#put(["links", teller, hearer], link);
  }

  async #put(route: string[], body: object): Promise<void> {
    const path = `game/v1/worlds/${[this.world, ...route].map(encodeURIComponent).join("/")}`;
    await this.#connection.send({ method: "PUT", path, body });
  }
}
