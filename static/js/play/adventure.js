/** The adventure's settings, model and usage, as last read. Emits "change". */
export class Adventure extends EventTarget {
  /** Null until the first read succeeds. */
  details = null;
  #api;
  #saves = 0;

  constructor(api) {
    super();
    this.#api = api;
  }

  async refresh() {
    const saves = this.#saves;
    const details = await this.#api.readAdventure();
    // A read that a save overtook would bring the old settings back.
    if (saves === this.#saves) this.#take(details);
  }

  async change(changes) {
    const details = await this.#api.changeAdventure(changes);
    this.#saves += 1;
    this.#take(details);
  }

  #take(details) {
    this.details = details;
    this.dispatchEvent(new Event("change"));
  }
}
