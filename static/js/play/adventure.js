/** The adventure's settings, model and usage, as last read. Emits "change". */
export class Adventure extends EventTarget {
  /** Null until the first read succeeds. */
  details = null;
  #api;

  constructor(api) {
    super();
    this.#api = api;
  }

  async refresh() {
    this.#take(await this.#api.readAdventure());
  }

  async change(changes) {
    this.#take(await this.#api.changeAdventure(changes));
  }

  #take(details) {
    this.details = details;
    this.dispatchEvent(new Event("change"));
  }
}
