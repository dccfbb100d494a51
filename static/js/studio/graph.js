/** The cast in a ring, with a curved arrow for each link. The likelier a link, the heavier. */

const FACE_RADIUS = 26;
const LEAST_RING_RADIUS = 170;
const RING_RADIUS_PER_PERSONA = 18;
const MARGIN = 75;
const BEND = 26;
const NAME_LENGTH = 20;
const NAME_SHIFT = 20;

export function formatChance(chance) {
  return `${Math.round(chance * 100)}%`;
}

export function drawGraph(svg, view, { pickPersona, pickLink }) {
  const radius = Math.max(LEAST_RING_RADIUS, view.cast.length * RING_RADIUS_PER_PERSONA);
  const spots = new Map(view.cast.map((persona, index) => {
    const angle = (2 * Math.PI * index) / view.cast.length;
    return [persona.slug, { ...persona, x: -radius * Math.cos(angle), y: -radius * Math.sin(angle) }];
  }));
  const links = view.links.filter((link) => spots.has(link.teller) && spots.has(link.hearer));
  const focused = svg.contains(document.activeElement) && document.activeElement.ariaLabel;
  const edge = radius + MARGIN;
  svg.setAttribute("viewBox", `${-edge} ${-edge} ${2 * edge} ${2 * edge}`);
  svg.replaceChildren(
    ...links.map((link) => drawLink(link, spots, link === view.chosen, () => pickLink(link))),
    ...[...spots.values()].map((spot) => drawPersona(spot, view, () => pickPersona(spot.slug))),
  );
  [...svg.children].find((each) => each.ariaLabel === focused)?.focus();
}

function drawPersona({ slug, name, portrait, x, y }, { picked, odds }, press) {
  const side = 2 * FACE_RADIUS;
  const face = portrait
    ? shape("image", { href: portrait, x: -FACE_RADIUS, y: -FACE_RADIUS, width: side, height: side })
    : shape("text", { class: "initial" }, [...name][0]);
  const short = name.length > NAME_LENGTH ? `${name.slice(0, NAME_LENGTH)}…` : name;
  const away = (y < -1 ? -1 : 1) * (FACE_RADIUS + 16);
  // At the ring's sides, arrows pass right under the face.
  const aside = Math.abs(y) < FACE_RADIUS ? Math.sign(x) * NAME_SHIFT : 0;
  const chance = odds && (odds.get(slug) ?? 0);
  return buildButton(
    { class: "persona", transform: `translate(${x} ${y})`, "aria-label": name, "aria-pressed": slug === picked },
    press,
    shape("circle", { class: "halo", r: FACE_RADIUS + 7, opacity: chance ?? 0 }),
    shape("circle", { class: "face", r: FACE_RADIUS + 1 }),
    face,
    shape("text", { x: aside, y: away }, short),
    odds ? shape("text", { class: "odds", x: aside, y: away + Math.sign(away) * 17 }, formatChance(chance)) : "",
  );
}

function drawLink(link, spots, isChosen, press) {
  const [from, to] = [spots.get(link.teller), spots.get(link.hearer)];
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  // Each arrow bends to its own left, so the two of a pair stay apart.
  const bend = {
    x: (from.x + to.x) / 2 + (BEND * (to.y - from.y)) / length,
    y: (from.y + to.y) / 2 - (BEND * (to.x - from.x)) / length,
  };
  const [start, end] = [step(from, bend, FACE_RADIUS + 6), step(to, bend, FACE_RADIUS + 18)];
  const d = `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`;
  const degrees = (Math.atan2(end.y - bend.y, end.x - bend.x) * 180) / Math.PI;
  // Long arrows cross in the middle of the ring, so their figures sit further along.
  const offCenter = Math.max(0, length - LEAST_RING_RADIUS) / 5;
  const label = `${from.name} tells ${to.name}: ${formatChance(link.leak_chance)}`;
  return buildButton(
    { class: "link", "aria-label": label, "aria-pressed": isChosen },
    press,
    shape("title", {}, `${label} ${link.relationship}`),
    shape("path", { class: "target", d }),
    shape("path", { class: "line", d, "stroke-width": 1 + 3 * link.leak_chance }),
    shape("path", { class: "head", d: "M-1 -6L11 0L-1 6Z", transform: `translate(${end.x} ${end.y}) rotate(${degrees})` }),
    shape("text", step(bend, to, offCenter), formatChance(link.leak_chance)),
  );
}

/** Return the point that is `distance` along the way from one point to another. */
function step(from, to, distance) {
  const share = distance / Math.hypot(to.x - from.x, to.y - from.y);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

function buildButton(attributes, press, ...children) {
  const button = shape("g", { role: "button", tabindex: 0, ...attributes }, ...children);
  button.addEventListener("click", press);
  button.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    press();
  });
  return button;
}

function shape(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}
