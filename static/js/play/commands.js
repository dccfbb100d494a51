import { showText } from "../dom.js";
import { confirmAction } from "./confirm.js";
import { makeRequestId } from "./draft.js";
import { openReport } from "./report.js";

/** Return what a player can do to a conversation. A refusal shows in `errorLine`. */
export function createCommands({ api, conversation, scroller, errorLine }) {
  let running = false;

  /** Tell whether the call succeeded. A second press while one is under way does nothing. */
  async function run(call) {
    if (running) return false;
    running = true;
    showText(errorLine, "");
    try {
      await call();
      return true;
    } catch (error) {
      showText(errorLine, error.message);
      return false;
    } finally {
      running = false;
      conversation.refresh();
    }
  }

  function runAtEnd(call) {
    scroller.follow();
    return run(call);
  }

  const act = (action) => runAtEnd(() => api.act(action));

  return {
    act,
    carryOn: (requestId = makeRequestId()) => act({ mode: "continue", request_id: requestId }),
    goTo: (place) => act({ mode: "do", text: `go to ${place}`, place, request_id: makeRequestId() }),
    retry: () => runAtEnd(api.retry),
    undo: () => runAtEnd(api.undo),
    redo: () => runAtEnd(api.redo),
    choose: (id) => runAtEnd(() => api.choose(id)),
    stop: () => run(api.stop),
    refresh: () => conversation.refresh(),

    /** Throws on failure, so that the editor can show the reason beside the text. */
    async edit({ id, revision }, text) {
      try {
        await api.editTurn(id, { text, revision });
      } finally {
        await conversation.refreshTurn(id);
      }
    },

    async erase({ id }) {
      const confirmed = await confirmAction({
        question: "Erase this turn?",
        detail: "It leaves the story for good. The turns after it stay.",
        verb: "Erase",
      });
      if (confirmed && (await run(() => api.eraseTurn(id)))) conversation.refreshTurn(id);
    },

    report({ id }) {
      openReport(async (reason) => {
        await api.reportTurn(id, reason);
        conversation.refreshTurn(id);
      });
    },

    async fork({ id }) {
      const confirmed = await confirmAction({
        question: "Fork from this turn?",
        detail: "You go on in a copy that ends here. This adventure stays as it is.",
        verb: "Fork",
      });
      if (confirmed) run(async () => location.assign(`../${(await api.fork(id)).id}/`));
    },
  };
}
