import { type Call, type Connection, RETRY_MS, sleep } from "./connection.js";
import { deservesRetry, isOutage, toError } from "./errors.js";
import { fromServer, makeId } from "./names.js";
import type {
  Audience,
  ChatOptions,
  Draft,
  Memory,
  NpcStatus,
  Observation,
  RecallOptions,
  Reply,
  Tick,
  TickOptions,
} from "./types.js";

// The server keeps a line's timeout, so that the holding line is the persona's own. This is how
// much longer the client waits for it.
const GRACE_MS = 1_000;

/** One character in one adventure. */
export class Npc {
  readonly #connection: Connection;
  readonly #path: string;

  constructor(connection: Connection, path: string) {
    this.#connection = connection;
    this.#path = path;
  }

  /** Say something. If the server or its model fails, the reply is `degraded`, unless `strict`. */
  async chat(playerId: string, text: string, options: ChatOptions = {}): Promise<Reply> {
    const call = this.#prepareLine(playerId, text, options);
    try {
      return fromServer(await this.#connection.send(call));
    } catch (error) {
      return this.#hold(error, options);
    }
  }

  /** Like `chat`, but yield the reply as it is written. The last draft has the `reply`. */
  async *stream(playerId: string, text: string, options: ChatOptions = {}): AsyncGenerator<Draft> {
    const call = this.#prepareLine(playerId, text, options);
    for (let isRetry = false; ; isRetry = true) {
      try {
        return yield* this.#readDrafts(call);
      } catch (error) {
        if (isRetry || !deservesRetry(error)) {
          const reply = this.#hold(error, options);
          return yield { text: reply.text, reply };
        }
        await sleep(RETRY_MS, options.signal);
      }
    }
  }

  /** Tell it what it saw or heard. Returns how many of the events were new to it. */
  async observe(events: Observation[], audience: Audience = {}): Promise<number> {
    const call = this.#post("observe", { ...audience, events: withRefs(events) });
    return (await this.#connection.send<{ stored: number }>(call)).stored;
  }

  /** List what it would recall with this player, the best first. */
  async recall(playerId: string, query: string, options: RecallOptions = {}): Promise<Memory[]> {
    const call = this.#post("recall", { ...options, playerId, query });
    return (await this.#connection.send<{ memories: Memory[] }>(call)).memories;
  }

  /** Let it take one step of its own, in which it may speak. A tick is never sent twice. */
  async tick(options: TickOptions = {}): Promise<Tick> {
    return fromServer(await this.#connection.sendOnce(this.#post("tick", options)));
  }

  /** Where it is, and how it feels toward this player. */
  status(playerId: string): Promise<NpcStatus> {
    return this.#connection.send({ method: "GET", path: this.#path, query: { playerId } });
  }

  /** Move it, or set its mood or trust: toward one player, if you name one. */
  update(changes: Partial<Omit<NpcStatus, "name">> & { playerId?: string }): Promise<NpcStatus> {
    return this.#connection.send({ method: "PATCH", path: this.#path, body: changes });
  }

  #post(route: string, body: object): Call {
    return { method: "POST", path: `${this.#path}/${route}`, body };
  }

  #prepareLine(playerId: string, text: string, options: ChatOptions): Call {
    const { defaults } = this.#connection;
    const { timeoutMs = defaults.timeoutMs, strict = defaults.strict, ...more } = options;
    const { requestId = makeId(), signal, holdingLine: _, ...cues } = more;
    const body = { ...cues, playerId, text, timeoutMs, strict, requestId };
    return { ...this.#post("chat", body), timeoutMs: timeoutMs + GRACE_MS, signal };
  }

  async *#readDrafts(call: Call): AsyncGenerator<Draft> {
    let text = "";
    for await (const sent of this.#connection.listen(call)) {
      const data = JSON.parse(sent.data);
      if (sent.event === "error") throw toError(data);
      if (sent.event === "done") return yield { text: data.text, reply: fromServer(data) };
      if (sent.event === "waiting") yield { text, waiting: data.message };
      if (sent.event === "reset") text = "";
      if (sent.event === "chunk") text = (data.offset ? text : "") + data.text;
      if (sent.event === "reset" || sent.event === "chunk") yield { text };
    }
  }

  /** Return a holding line in place of an outage, or throw. */
  #hold(error: unknown, options: ChatOptions): Reply {
    const { defaults } = this.#connection;
    if (!isOutage(error) || (options.strict ?? defaults.strict)) throw error;
    return {
      text: options.holdingLine ?? defaults.holdingLine,
      emote: "neutral",
      action: "none",
      actions: [],
      target: null,
      degraded: true,
      warnings: [error.message],
      turnId: null,
      conversation: null,
      notes: [],
    };
  }
}

/** Give each event a `ref`, so that a retry stores none twice. */
export function withRefs(events: Observation[]): Observation[] {
  return events.map((event) => ({ ...event, ref: event.ref || makeId() }));
}
