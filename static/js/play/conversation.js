import { LiveReply } from "./live-reply.js";

// A socket can lose an event, so the page also asks while it waits for something.
const POLL_INTERVAL_MS = 3_000;

/**
 * What the server last said about one conversation. Views draw from it when it emits "change"
 * (turns or status) or "stream" (only the live reply).
 */
export class Conversation extends EventTarget {
  /** The loaded turns, oldest first. */
  turns = [];
  /** Null until the first load succeeds. */
  status = null;
  live = null;
  /** What the server said of the last reply that this page saw written. */
  warnings = [];
  loadError = null;

  #api;
  #olderPath = null;
  #reads = Promise.resolve();
  #queuedRefresh = null;
  #pollTimer;
  #missedEvents = false;

  constructor(api) {
    super();
    this.#api = api;
  }

  get hasOlder() {
    return this.#olderPath !== null;
  }

  get isIdle() {
    return this.status !== null && this.live === null;
  }

  /** Whether a reply to this player is being written, or waits behind another player's. */
  get isAwaiting() {
    return this.live !== null && Boolean(this.status?.awaiting);
  }

  isMuted(slug) {
    return Boolean(this.status?.muted.includes(slug));
  }

  /** Read the status and the newest turns again. Calls that pile up share one read. */
  refresh() {
    this.#queuedRefresh ??= this.#read(() => {
      this.#queuedRefresh = null;
      return this.#readNewest();
    });
    return this.#queuedRefresh;
  }

  /** Read every loaded turn again, for when events may have been missed. */
  reload() {
    this.#missedEvents = true;
    return this.refresh();
  }

  /** Read one edited or erased turn again, however far back it is. */
  refreshTurn(id) {
    this.#read(async () => {
      if (!this.turns.some((turn) => turn.id === id)) return;
      const fresh = await this.#api.readTurn(id).catch((error) => {
        if (error.status !== 404) throw error;
      });
      this.turns = this.turns.flatMap((turn) => (turn.id === id ? (fresh ?? []) : turn));
    });
    return this.refresh();
  }

  loadOlder() {
    return this.#read(async () => {
      if (!this.hasOlder) return;
      const page = await this.#api.readTurns(this.#olderPath);
      this.turns = [...page.turns, ...this.turns];
      this.#olderPath = page.olderPath;
    });
  }

  /** Take in an event from the adventure's socket, if it concerns this conversation. */
  receive(event) {
    if (!event.conversation) return;
    // Until the first load, there is no telling whose event this is.
    if (!this.status) return this.refresh();
    if (event.conversation !== this.status.id) return;
    switch (event.type) {
      case "changed":
        return event.turn_id ? this.refreshTurn(event.turn_id) : this.refresh();
      case "chunk":
        this.#follow(event.reply_id).speaker = event.speaker;
        if (this.live.write(event.offset, event.text)) this.refresh();
        break;
      case "reset":
        this.#follow(event.reply_id).reset();
        break;
      case "waiting":
        this.#follow(event.reply_id).wait(event);
        break;
      case "done":
        if (this.live?.id === event.reply_id) this.live.turnId = event.turn_id;
        this.warnings = event.warnings;
        break;
    }
    this.dispatchEvent(new Event("stream"));
  }

  #follow(replyId) {
    if (this.live?.id !== replyId) this.live = new LiveReply(replyId);
    return this.live;
  }

  // One read at a time, so that a slow answer never overwrites a newer one.
  #read(load) {
    this.#reads = this.#reads.then(async () => {
      try {
        await load();
        this.loadError = null;
      } catch (error) {
        this.loadError = error;
        this.#missedEvents = true;
      }
      this.#schedulePoll();
      this.dispatchEvent(new Event("change"));
    });
    return this.#reads;
  }

  #schedulePoll() {
    clearTimeout(this.#pollTimer);
    const refusedForGood = [401, 403, 404].includes(this.loadError?.status);
    if ((this.live || this.loadError) && !refusedForGood) {
      this.#pollTimer = setTimeout(() => this.refresh(), POLL_INTERVAL_MS);
    }
  }

  async #readNewest() {
    const liveBefore = this.live;
    const oldest = this.#missedEvents ? this.turns[0] : null;
    this.#missedEvents = false;

    const status = await this.#api.readStatus();
    let { turns, olderPath } = await this.#api.readTurns();
    while (oldest && olderPath && turns[0].depth > oldest.depth) {
      const page = await this.#api.readTurns(olderPath);
      turns = [...page.turns, ...turns];
      olderPath = page.olderPath;
    }

    const overlap = olderPath ? this.turns.findIndex((turn) => turn.id === turns[0].id) : -1;
    if (overlap > 0) turns = [...this.turns.slice(0, overlap), ...turns];
    else this.#olderPath = olderPath;
    this.turns = turns;
    this.status = status;

    // A reply that began during this read is newer than the status, and stays.
    if (status.writing) this.#follow(status.writing.reply_id).write(0, status.writing.text);
    else if (this.live === liveBefore) this.live = null;
    if (turns.some(({ id }) => id === this.live?.turnId)) this.live = null;
  }
}
