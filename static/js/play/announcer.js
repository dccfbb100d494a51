import { build } from "../dom.js";
import { gettext, translateMessage } from "../i18n.js";
import { renderTurn } from "./turn-text.js";

/** Read each finished reply to a screen reader once, and none of the pieces that it came in. */
export function announceReplies(region, conversation) {
  let isLoaded = false;
  let newestId;
  let known = new Set();
  let wasWriting = false;
  let explainedReplyId;

  // News of a wait repeats twice a second, so only the first is read out.
  conversation.addEventListener("stream", () => {
    const { live } = conversation;
    if (!live?.waiting || live.id === explainedReplyId) return;
    explainedReplyId = live.id;
    wasWriting = true;
    region.textContent = translateMessage(live.waiting.message);
  });

  conversation.addEventListener("change", () => {
    if (!conversation.status) return;
    const newest = conversation.turns.at(-1);
    const isWriting = conversation.live !== null;
    if (isWriting && !wasWriting) {
      region.textContent = newest?.npc ? gettext("An answer is coming.") : gettext("The narrator is writing.");
    } else if (!isWriting && isLoaded && newest && newest.id !== newestId) {
      // The narrator may have handed over to a character, and then both are news.
      const action = conversation.turns.findLastIndex(({ mode }) => mode !== "reply");
      const replies = conversation.turns.slice(action + 1).filter(({ id }) => !known.has(id));
      region.textContent = (replies.length ? replies : [newest]).map(readOut).join(" ");
    }
    isLoaded = true;
    newestId = newest?.id;
    if (!isWriting) known = new Set(conversation.turns.map(({ id }) => id));
    wasWriting = isWriting;
  });
}

function readOut({ mode, npc, speaker, line, html }) {
  const blocks = build("div", {}, ...renderTurn({ line, html })).childNodes;
  const words = [...blocks].map((block) => block.textContent).join(" ");
  return mode === "reply" && npc ? `${speaker}: ${words}` : words;
}
