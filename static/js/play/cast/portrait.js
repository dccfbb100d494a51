import { build } from "../../dom.js";

const HUE_STEP_DEGREES = 47;
const letters = new Intl.Segmenter();

/** Show a character's picture in `frame`, or else a monogram in a colour of its own. */
export function showPortrait(frame, { name, portrait = null }) {
  const shown = portrait ?? name;
  if (frame.dataset.shown === shown) return;
  frame.dataset.shown = shown;
  frame.replaceChildren(portrait ? build("img", { src: portrait, alt: "" }) : findInitials(name));
  const seed = [...name].reduce((sum, letter) => sum + letter.codePointAt(0), 0);
  frame.style.setProperty("--hue", (seed * HUE_STEP_DEGREES) % 360);
}

function findInitials(name) {
  const [first = "?", ...others] = name.match(/[\p{L}\p{N}]\S*/gu) ?? [];
  const initials = [first, ...others.slice(-1)].map((word) => letters.segment(word).containing(0));
  return initials.map(({ segment }) => segment.toUpperCase()).join("");
}
