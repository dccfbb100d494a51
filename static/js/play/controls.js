import { onPress, setAvailable } from "../dom.js";
import { gettext } from "../i18n.js";

/** Run the buttons around the composer, offering each only when the server would accept it. */
export function runControls(parts, { conversation, commands }) {
  function findAlternative(step) {
    const { ids, index } = conversation.status?.alternatives ?? {};
    return ids?.[index + step];
  }

  function draw() {
    const { status, isIdle, isAwaiting } = conversation;
    setAvailable(parts.carryOn, isIdle);
    setAvailable(parts.retry, isIdle && status.can_retry);
    setAvailable(parts.undo, isIdle && status.can_undo);
    setAvailable(parts.redo, isIdle && status.can_redo);

    const stopHadFocus = document.activeElement === parts.stop;
    parts.stop.hidden = !isAwaiting;
    parts.send.hidden = isAwaiting;
    if (stopHadFocus && !isAwaiting) parts.send.focus();

    const count = status?.alternatives?.ids.length ?? 0;
    const isErased = status?.alternatives?.index === count;
    const pagerHadFocus = parts.pager.contains(document.activeElement);
    parts.pager.hidden = !isIdle || (count < 2 && !isErased);
    if (pagerHadFocus && parts.pager.hidden) parts.retry.focus();
    if (parts.pager.hidden) return;
    parts.pagerText.textContent = isErased ? gettext("Erased") : gettext("%(number)s of %(count)s", { number: status.alternatives.index + 1, count });
    setAvailable(parts.previous, findAlternative(-1) !== undefined);
    setAvailable(parts.next, findAlternative(1) !== undefined);
  }

  for (const name of ["carryOn", "retry", "undo", "redo", "stop"]) {
    onPress(parts[name], () => commands[name]());
  }
  onPress(parts.retryFailed, () => {
    // The failure's own button is about to go.
    parts.retry.focus();
    commands.retry();
  });
  onPress(parts.previous, () => commands.choose(findAlternative(-1)));
  onPress(parts.next, () => commands.choose(findAlternative(1)));

  conversation.addEventListener("change", draw);
  conversation.addEventListener("stream", draw);
  draw();
}
