import { build } from "../dom.js";
import { renderMarkdown } from "../markdown.js";

/** Read each finished reply to a screen reader once, and none of the pieces that it came in. */
export function announceReplies(region, conversation) {
  let isLoaded = false;
  let newestId;
  let wasWriting = false;
  let explainedReplyId;

  // News of a wait repeats twice a second, so only the first is read out.
  conversation.addEventListener("stream", () => {
    const { live } = conversation;
    if (!live?.waiting || live.id === explainedReplyId) return;
    explainedReplyId = live.id;
    wasWriting = true;
    region.textContent = live.waiting.message;
  });

  conversation.addEventListener("change", () => {
    if (!conversation.status) return;
    const newest = conversation.turns.at(-1);
    const isWriting = conversation.live !== null;
    if (isWriting && !wasWriting) {
      region.textContent = "The narrator is writing.";
    } else if (!isWriting && isLoaded && newest && newest.id !== newestId) {
      const blocks = build("div", {}, ...renderMarkdown(newest.line)).childNodes;
      region.textContent = [...blocks].map((block) => block.textContent).join(" ");
    }
    isLoaded = true;
    newestId = newest?.id;
    wasWriting = isWriting;
  });
}
