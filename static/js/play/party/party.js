// A socket announces its player every 15 seconds, and a typist every 3.
const LAPSE_MS = { here: 45_000, typing: 6_000 };

/**
 * Who shares the adventure, which of them are there, and the player's groups. Emits "change", and
 * "roster" too when it is more than a presence that changed.
 */
export class Party extends EventTarget {
  members = [];
  groups = [];
  loadError = null;
  #api;
  #reads = 0;
  #presences = new Map();

  constructor(api) {
    super();
    this.#api = api;
  }

  get isShared() {
    return this.members.length > 1;
  }

  get you() {
    return this.members.find((member) => member.is_you);
  }

  /** The other members, each with a `state`, and if typing the `conversation` that it is in. */
  get others() {
    const others = this.members.filter((member) => !member.is_you);
    return others.map((member) => ({ ...member, state: "away", ...this.#presences.get(member.id) }));
  }

  async refresh() {
    const read = ++this.#reads;
    const news = await Promise.all([this.#api.readMembers(), this.#api.readGroups()]).then(
      ([{ members }, { groups }]) => ({ members, groups, loadError: null }),
      (loadError) => ({ loadError }),
    );
    // A slow answer must not overwrite a newer one.
    if (read !== this.#reads) return;
    Object.assign(this, news);
    this.dispatchEvent(new Event("roster"));
    this.dispatchEvent(new Event("change"));
  }

  /** Take in a presence event. One that isn't repeated lapses: typing to here, here to away. */
  hear({ player, state, conversation }) {
    clearTimeout(this.#presences.get(player)?.timer);
    const lapse = () => this.hear({ player, state: state === "typing" ? "here" : "away" });
    const timer = LAPSE_MS[state] && setTimeout(lapse, LAPSE_MS[state]);
    this.#presences.set(player, { state, conversation, timer });
    this.dispatchEvent(new Event("change"));
  }
}
