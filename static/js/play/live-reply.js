/** A reply that is still being written. Its pieces may arrive twice, late or not at all. */
export class LiveReply {
  /** `{message, fraction}` while the model downloads, loads or reads. */
  waiting = null;
  /** The id of the turn that it became, once it is stored. */
  turnId = null;
  /** The name of whoever is speaking, once a piece has said. */
  speaker = null;
  #codePoints = [];

  constructor(id) {
    this.id = id;
  }

  /** The text up to the first missing piece. */
  get text() {
    const gap = this.#codePoints.findIndex((codePoint) => codePoint === undefined);
    return (gap < 0 ? this.#codePoints : this.#codePoints.slice(0, gap)).join("");
  }

  /** Put `text` in its place, and tell whether something before it was missed. */
  write(offset, text) {
    const missed = offset > this.#codePoints.length;
    [...text].forEach((codePoint, index) => (this.#codePoints[offset + index] = codePoint));
    if (text) this.waiting = null;
    return missed;
  }

  /** Note what the reply is waiting for, unless its first words have overtaken the news. */
  wait(progress) {
    if (this.#codePoints.length === 0) this.waiting = progress;
  }

  reset() {
    this.speaker = null;
    this.#codePoints = [];
  }
}
