import { build, findParts, onPress, setAvailable, showText } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { Rows } from "../journal/rows.js";
import { RumorMap } from "../rumors/map.js";
import { createHearerRow, createNewsRow } from "../rumors/rows.js";
import { describeReach } from "../rumors/wording.js";
import { watchUpkeep } from "../upkeep-watch.js";

// The least time between two reads, so that dragging the slider stays within the rate limit.
const READ_PAUSE_MS = 250;

/** Who has heard what about the player. While it is in sight, it follows the story and its upkeep. */
export class RumorsView {
  #root;
  #parts;
  #api;
  #scene;
  #readUpkeep;
  #map;
  #hearers;
  #talk;
  #choices;
  /** What the player asked for. A null turn is now, and with nothing chosen the newest news shows. */
  #turn = null;
  #heardBy = "";
  #chosen = null;
  #pages = 1;
  /** The last answer, with the chosen news as it stood then. */
  #found = null;
  #reading = null;
  #isStale = false;

  constructor(root, { api, scene, conversation }) {
    this.#root = root;
    this.#api = api;
    this.#scene = scene;
    this.#parts = findParts(root);
    const { rumorTurn, heardBy, rumorHead, newerRumor, olderRumor, moreRumors, allTalk } = this.#parts;
    this.#readUpkeep = watchUpkeep(api, () => this.#follow());
    this.#map = new RumorMap(this.#parts, (slug) => this.#keepTo(slug === this.#heardBy ? "" : slug));
    this.#hearers = new Rows(this.#parts.hearers, createHearerRow);
    this.#talk = new Rows(allTalk, () =>
      createNewsRow((news) => {
        this.#choose(news);
        rumorHead.focus();
      }),
    );
    this.#choices = new Rows(heardBy, (value) => {
      const element = build("option", { value });
      return { element, show: ({ name }) => showText(element, value ? gettext("Heard by %(name)s", { name }) : gettext("Heard by anyone")) };
    });

    rumorTurn.addEventListener("input", () => {
      this.#turn = rumorTurn.value === rumorTurn.max ? null : rumorTurn.valueAsNumber;
      this.#pages = 1;
      this.#refresh();
    });
    heardBy.addEventListener("change", () => this.#keepTo(heardBy.value));
    onPress(newerRumor, () => this.#step(-1));
    onPress(olderRumor, () => this.#step(1));
    onPress(moreRumors, async () => {
      const count = allTalk.children.length;
      await this.#readMore();
      (allTalk.children[count]?.querySelector("button") ?? rumorHead).focus();
    });
    conversation.addEventListener("change", () => conversation.isIdle && this.#follow());
    scene.addEventListener("change", () => this.#found && this.#draw());
  }

  async show() {
    // Upkeep is read first: if none is pending, what is read next is final.
    await this.#readUpkeep();
    await this.#refresh();
  }

  #follow() {
    if (!this.#root.closest("[hidden]")) this.show();
  }

  #keepTo(slug) {
    this.#heardBy = slug;
    this.#chosen = null;
    this.#pages = 1;
    this.#refresh();
  }

  #choose(news) {
    this.#chosen = news;
    this.#found.chosen = news;
    this.#draw();
  }

  async #step(offset) {
    const index = this.#findIndex() + offset;
    if (index === this.#found.results.length) await this.#readMore();
    const news = this.#found.results[Math.max(0, index)];
    if (news) this.#choose(news);
  }

  #readMore() {
    this.#pages += 1;
    return this.#refresh();
  }

  /** Read until the answer is to the latest question, with one request under way at a time. */
  #refresh() {
    this.#isStale = true;
    this.#reading ??= (async () => {
      while (this.#isStale) {
        this.#isStale = false;
        const pause = new Promise((resolve) => setTimeout(resolve, READ_PAUSE_MS));
        const problem = await this.#read().catch((error) => error);
        showText(this.#parts.loadProblem, problem?.message);
        await pause;
      }
      this.#reading = null;
    })();
    return this.#reading;
  }

  async #read() {
    const moment = this.#turn === null ? {} : { turn: this.#turn };
    const wanted = this.#chosen;
    const query = this.#heardBy ? { ...moment, npc: this.#heardBy } : moment;
    const found = await this.#api.readRumors(query, this.#pages);
    const findChosen = ({ results }) => results.find(({ id }) => id === this.#chosen?.id);
    found.chosen = findChosen(found);
    if (wanted && !found.chosen && found.hasMore) {
      found.chosen = findChosen(await this.#api.readRumors({ ...moment, source: wanted.source }, 1));
    }
    // An undo can leave the slider at or past the last turn.
    if (moment.turn === this.#turn && found.turn === found.turns) this.#turn = null;
    this.#found = found;
    this.#draw();
  }

  #findIndex() {
    const { results, chosen } = this.#found;
    return chosen ? results.findIndex(({ id }) => id === chosen.id) : 0;
  }

  #draw() {
    const parts = this.#parts;
    const { cast, player } = this.#scene;
    const { results, chosen, hasMore, turn, turns } = this.#found;
    const news = chosen ?? results[0];
    parts.rumorsPage.hidden = false;
    showText(parts.rumorWords, news?.text ?? this.#describeSilence());
    showText(parts.rumorReach, news ? describeReach(news) : gettext("What you say and do can travel."));
    setAvailable(parts.newerRumor, this.#findIndex() !== 0);
    setAvailable(parts.olderRumor, hasMore || this.#findIndex() + 1 < results.length);

    if (turn === turns && !this.#heardBy) this.#map.arrange(cast, results);
    this.#map.show({ cast, player, news, allNews: results, heardBy: this.#heardBy });
    this.#drawSlider();

    parts.hearersSection.hidden = !news;
    const hearers = news?.hearers.map((hearer) => ({ hearer, news, character: this.#scene.find(hearer.npc) }));
    this.#hearers.show(hearers ?? [], ({ hearer }) => hearer.npc);
    this.#choices.show([{ slug: "" }, ...cast], ({ slug }) => slug);
    parts.heardBy.value = this.#heardBy;
    const talk = results.map((each) => ({ id: each.id, news: each, isChosen: each.id === news.id }));
    this.#talk.show(talk);
    parts.moreRumors.hidden = !hasMore;
  }

  #drawSlider() {
    const { rumorTime, rumorTurn, turnNumber, turnWords } = this.#parts;
    const { turn, turns, action } = this.#found;
    const moment = turn === turns ? gettext("Now, turn %(turn)s", { turn }) : gettext("Turn %(turn)s of %(turns)s", { turn, turns });
    rumorTime.hidden = turns === 0;
    rumorTurn.max = turns;
    rumorTurn.value = this.#turn ?? turns;
    rumorTurn.ariaValueText = action ? `${moment}: ${action}` : moment;
    turnNumber.textContent = moment;
    turnWords.textContent = action;
  }

  #describeSilence() {
    const { turn, turns } = this.#found;
    const character = this.#scene.find(this.#heardBy);
    if (!character) {
      return turn === turns ? gettext("Nobody has heard a thing about you yet.") : gettext("Nobody had heard a thing about you yet.");
    }
    return turn === turns
      ? gettext("%(name)s has heard nothing about you.", character)
      : gettext("%(name)s had heard nothing about you.", character);
  }
}
