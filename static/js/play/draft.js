/** The unsent action. It survives a reload, and keeps its request id until it changes. */
export class Draft {
  text = "";
  mode = "do";
  to = "";
  requestId = makeRequestId();
  #storageKey;

  constructor(name) {
    this.#storageKey = `hearsay:draft:${name}`;
    try {
      Object.assign(this, JSON.parse(localStorage.getItem(this.#storageKey)));
    } catch {
      // Storage is blocked or damaged: start with an empty draft.
    }
  }

  change({ text = this.text, mode = this.mode, to = this.to }) {
    Object.assign(this, { text, mode, to, requestId: makeRequestId() });
    try {
      if (text || mode === "whisper") localStorage.setItem(this.#storageKey, JSON.stringify(this));
      else localStorage.removeItem(this.#storageKey);
    } catch {
      // Storage is blocked or full: the draft lasts as long as the page.
    }
  }
}

// crypto.randomUUID is missing on plain HTTP, which is how a phone reaches a home server.
export function makeRequestId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
