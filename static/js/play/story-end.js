import { showText } from "../dom.js";
import { gettext, translateMessage } from "../i18n.js";
import { renderMarkdown } from "../markdown.js";
import { showByline } from "./cast/byline.js";
import { findLastLine } from "./cast/stage-pictures.js";

/** Show what follows the last turn: the reply being written, or why there is none. */
export function showStoryEnd(parts, { conversation, scene, npc }) {
  let frame = null;
  let shownText = "";

  function draw() {
    cancelAnimationFrame(frame);
    const { live, status, loadError } = conversation;
    const text = live?.text ?? "";
    if (text !== shownText) parts.liveProse.replaceChildren(...renderMarkdown(text));
    shownText = text;
    parts.live.hidden = !live;
    parts.live.toggleAttribute("data-ooc", conversation.turns.at(-1)?.mode === "ooc");
    const speaker = scene.find(npc) ?? scene.cast.find(({ name }) => name === live?.speaker);
    // The emote comes last in a reply, so until then the speaker looks as before.
    showByline(parts, speaker, "", findLastLine(conversation, [speaker?.slug])?.sprite);
    drawWaiting(parts, live?.waiting);

    const failure = live ? null : status?.failure;
    parts.failure.hidden = !failure;
    parts.retryFailed.hidden = failure?.code === "held";
    showText(parts.failureText, translateMessage(failure?.detail));

    parts.loading.hidden = Boolean(status || loadError);
    parts.empty.hidden = !conversation.isIdle || conversation.turns.length > 0;
    parts.loadError.hidden = !loadError;
    showText(parts.loadErrorText, loadError && gettext("The story couldn't be loaded. %(reason)s", { reason: loadError.message }));
  }

  conversation.addEventListener("change", draw);
  conversation.addEventListener("stream", () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  });
  parts.reload.addEventListener("click", () => {
    parts.viewport.focus({ preventScroll: true });
    conversation.reload();
  });
}

function drawWaiting({ waiting, waitingText, waitingProgress }, progress) {
  waiting.hidden = !progress;
  if (!progress) return;
  showText(waitingText, translateMessage(progress.message));
  if (progress.fraction === null) waitingProgress.removeAttribute("value");
  else waitingProgress.value = progress.fraction;
}
