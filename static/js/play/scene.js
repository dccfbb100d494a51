/** Where the story is and who is there, as last read. Emits "change". */
export class Scene extends EventTarget {
  place = "";
  places = [];
  cast = [];
  /** Null until the first read succeeds. */
  player = null;
  loadError = null;
  #api;
  #reads = 0;

  constructor(api) {
    super();
    this.#api = api;
  }

  get present() {
    return this.cast.filter((character) => character.here);
  }

  find(slug) {
    return this.cast.find((character) => character.slug === slug);
  }

  async refresh() {
    const read = ++this.#reads;
    const news = await this.#api.readScene().catch((loadError) => ({ loadError }));
    // A slow answer must not overwrite a newer one.
    if (read !== this.#reads) return;
    Object.assign(this, { loadError: null }, news);
    this.dispatchEvent(new Event("change"));
  }
}
