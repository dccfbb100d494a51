// Where people stand on the map, which is 100 units square with the player in the middle.

export const MIDDLE = { x: 50, y: 50 };
export const MOST_PEOPLE = 30;
const MOST_ON_ONE_RING = 12;
const RING = 36;
const [INNER_RING, OUTER_RING] = [25, 42];

/** Return the slugs in an order that puts each hearer beside its teller where it can. */
export function orderByTelling(slugs, ways) {
  const ordered = new Set();
  const visit = (slug) => {
    if (ordered.has(slug) || !slugs.includes(slug)) return;
    ordered.add(slug);
    for (const { from, to } of ways) if (from === slug) visit(to);
  };
  for (const slug of [...ways.map(({ from }) => from), ...slugs]) visit(slug);
  return [...ordered];
}

/** Return a point for each slug: on one ring, or for a crowd on two. */
export function placePeople(slugs) {
  const isCrowd = slugs.length > MOST_ON_ONE_RING;
  const inner = isCrowd ? slugs.filter((_, index) => index % 3 === 0) : [];
  const outer = slugs.filter((slug) => !inner.includes(slug));
  return new Map([...placeOnRing(inner, INNER_RING, 0), ...placeOnRing(outer, isCrowd ? OUTER_RING : RING, 0.5)]);
}

function placeOnRing(slugs, radius, offset) {
  return slugs.map((slug, index) => {
    const angle = (2 * Math.PI * (index + offset)) / slugs.length;
    return [slug, { x: MIDDLE.x + radius * Math.sin(angle), y: MIDDLE.y - radius * Math.cos(angle) }];
  });
}

/** Return the SVG paths of a bowed arrow between two points, which stops `gap` short of each. */
export function traceArrow(from, to, gap) {
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const centre = { x: from.x + dx / 2, y: from.y + dy / 2 };
  // It bows away from the player, whom it would otherwise seem to pass through.
  const side = (centre.x - MIDDLE.x) * dy - (centre.y - MIDDLE.y) * dx < -1 ? -1 : 1;
  const bend = { x: centre.x + side * dy * 0.2, y: centre.y - side * dx * 0.2 };
  const [start, end] = [approach(from, bend, gap), approach(to, bend, gap)];
  // The head is halfway along, where no name or sign covers it.
  const tip = { x: (start.x + 2 * bend.x + end.x) / 4, y: (start.y + 2 * bend.y + end.y) / 4 };
  const heading = Math.atan2(-dy, -dx);
  const barb = (turn) => `${tip.x + 2.2 * Math.cos(heading + turn)} ${tip.y + 2.2 * Math.sin(heading + turn)}`;
  return {
    line: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`,
    head: `M${barb(0.5)}L${tip.x} ${tip.y}L${barb(-0.5)}`,
  };
}

function approach(point, goal, distance) {
  const share = Math.min(0.9, distance / Math.hypot(goal.x - point.x, goal.y - point.y));
  return { x: point.x + (goal.x - point.x) * share, y: point.y + (goal.y - point.y) * share };
}

export function isCrowded(count) {
  return count > MOST_ON_ONE_RING;
}
