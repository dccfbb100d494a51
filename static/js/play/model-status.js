import { translateMessage } from "../i18n.js";

// Gets the built-in model ready while the player reads, and shows how that is going.

const POLL_MS = 1_500;

export function watchModel(parts, { api, adventure, conversation }) {
  let preparedHead;
  let dismissed;
  let timer;

  // A failure needs no message of its own: the next action gives one.
  const refresh = () => adventure.refresh().catch(() => {});
  // The measured speeds in a notice change with every reply, but it is still the same notice.
  const identify = (notice) => notice.replace(/[\d.]/g, "");

  function prepare() {
    const head = conversation.status?.head_id;
    if (!conversation.isIdle || head === preparedHead) return;
    preparedHead = head;
    api.prepare().then(refresh, () => {});
  }

  function show() {
    if (!adventure.details) return;
    const { built_in: isBuiltIn, notice, progress } = adventure.details.model;
    if (isBuiltIn) prepare();

    parts.modelNoticeText.textContent = translateMessage(notice);
    parts.modelNotice.hidden = !notice || identify(notice) === dismissed;

    // A reply that is waiting shows its own progress.
    parts.modelProgress.hidden = !progress || !conversation.isIdle;
    parts.modelProgressText.textContent = translateMessage(progress?.message) ?? "";
    if (typeof progress?.fraction === "number") parts.modelProgressBar.value = progress.fraction;
    else parts.modelProgressBar.removeAttribute("value");

    clearTimeout(timer);
    if (!parts.modelProgress.hidden) timer = setTimeout(refresh, POLL_MS);
  }

  parts.modelNoticeDismiss.addEventListener("click", () => {
    dismissed = identify(adventure.details.model.notice);
    show();
  });
  adventure.addEventListener("change", show);
  conversation.addEventListener("change", show);
}
