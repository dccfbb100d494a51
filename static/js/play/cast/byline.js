import { showText } from "../../dom.js";
import { translateMessage } from "../../i18n.js";
import { showPortrait } from "./portrait.js";

// What a reply has when the model named no feeling.
const NO_EMOTE = "neutral";

/** Head a line with the character who speaks it. With none, it is narration and has no head. */
export function showByline({ byline, bylinePortrait, bylineName, bylineEmote }, character, emote, sprite) {
  byline.hidden = !character;
  if (!character) return;
  showPortrait(bylinePortrait, { ...character, portrait: sprite ?? character.portrait });
  bylinePortrait.toggleAttribute("data-sprite", Boolean(sprite));
  showText(bylineName, character.name);
  showText(bylineEmote, emote === NO_EMOTE ? "" : translateMessage(emote));
}
