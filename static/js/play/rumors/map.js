import { cloneTemplate, findParts } from "../../dom.js";
import { gettext } from "../../i18n.js";
import { showPortrait } from "../cast/portrait.js";
import { Rows } from "../journal/rows.js";
import { isCrowded, MIDDLE, MOST_PEOPLE, orderByTelling, placePeople, traceArrow } from "./layout.js";

// No slug can be this.
const YOU = "@you";
const [GAP, CROWDED_GAP] = [7, 4];

/** The cast around the player, with an arrow for each telling of one piece of news. */
export class RumorMap {
  #element;
  #people;
  #knownWays;
  #tellings;
  #order = [];

  constructor({ rumorMap, mapPeople, knownWays, tellings }, onChoose) {
    this.#element = rumorMap;
    this.#people = new Rows(mapPeople, (slug) => createPerson(slug, onChoose));
    this.#knownWays = new Rows(knownWays, createArrow);
    this.#tellings = new Rows(tellings, createArrow);
  }

  /** Seat the cast by the ways that this news went. They keep their seats until it is called again. */
  arrange(cast, allNews) {
    const slugs = cast.map(({ slug }) => slug);
    this.#order = orderByTelling(slugs, allNews.toReversed().flatMap(listTellings));
  }

  /** Draw `news`, which may be missing, over the faint ways that `allNews` went. */
  show({ cast, player, news, allNews, heardBy }) {
    const hearers = new Map(news?.hearers.map((hearer) => [hearer.npc, hearer]));
    const seated = cast.toSorted((a, b) => this.#order.indexOf(a.slug) - this.#order.indexOf(b.slug));
    const hearersFirst = seated.toSorted((a, b) => hearers.has(b.slug) - hearers.has(a.slug));
    const shown = seated.filter((each) => hearersFirst.indexOf(each) < MOST_PEOPLE);
    const points = placePeople(shown.map(({ slug }) => slug)).set(YOU, MIDDLE);
    const gap = isCrowded(shown.length) ? CROWDED_GAP : GAP;
    this.#element.classList.toggle("crowded", isCrowded(shown.length));

    const you = { slug: YOU, name: player?.name || gettext("You"), label: gettext("You") };
    const people = [you, ...shown].map((each) => ({
      ...each,
      point: points.get(each.slug),
      hearer: hearers.get(each.slug),
      isChosen: each.slug === heardBy,
    }));
    this.#people.show(people, ({ slug }) => slug);

    const trace = (ways) =>
      ways
        .filter(({ from, to }) => points.has(from) && points.has(to))
        .map((way) => ({ ...way, ...traceArrow(points.get(way.from), points.get(way.to), gap) }));
    const known = new Map(allNews.flatMap(listTellings).map((way) => [way.id, way]));
    this.#knownWays.show(trace([...known.values()]));
    // Keyed by the news too, so that choosing another draws its arrows afresh.
    this.#tellings.show(trace(news ? listTellings(news) : []), ({ id }) => `${news.id} ${id}`);
  }
}

function listTellings({ hearers, is_own }) {
  return hearers
    .map((hearer) => ({ from: hearer.heard_from ?? (is_own ? YOU : null), to: hearer.npc, hearer }))
    .filter(({ from, to }) => from && from !== to)
    .map((way) => ({ ...way, id: `${way.from} ${way.to}` }));
}

function createPerson(slug, onChoose) {
  const element = cloneTemplate("map-person-template");
  const parts = findParts(element);
  if (slug === YOU) element.classList.add("you");
  element.addEventListener("click", () => onChoose(slug === YOU ? "" : slug));
  return {
    element,
    show({ name, label = name, portrait, point, hearer, isChosen }) {
      showPortrait(parts.portrait, { name, portrait });
      parts.name.textContent = label;
      element.title = name;
      element.dataset.stance = hearer?.stance ?? "";
      element.classList.toggle("chosen", isChosen);
      element.classList.toggle("upper", point.y < MIDDLE.y - 1);
      element.style.left = `${point.x}%`;
      element.style.top = `${point.y}%`;
      element.style.setProperty("--hops", hearer?.hops ?? 0);
    },
  };
}

function createArrow() {
  const create = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [element, shaft, tip] = ["g", "path", "path"].map(create);
  shaft.setAttribute("pathLength", "1");
  element.append(shaft, tip);
  return {
    element,
    show({ line, head, hearer }) {
      shaft.setAttribute("d", line);
      tip.setAttribute("d", head);
      element.dataset.stance = hearer.stance;
      element.style.setProperty("--hops", hearer.hops);
    },
  };
}
