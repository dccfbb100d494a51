/** Where the story is and who is there, as last read. Emits "change". */
export class Scene extends EventTarget {
  place = "";
  places = [];
  cast = [];
  /** Null until the first read succeeds. */
  player = null;
  group = null;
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

  /** Those who can be spoken to from this page: a group chat's characters, or whoever is here. */
  get listeners() {
    if (!this.#api.group) return this.present;
    return this.cast.filter(({ slug }) => this.group?.npcs.some((npc) => npc.slug === slug));
  }

  /** Note which group chat the page shows. */
  showGroup(group) {
    this.group = group;
    this.dispatchEvent(new Event("change"));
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
