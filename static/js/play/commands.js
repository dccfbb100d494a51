import { showText } from "../dom.js";
import { gettext } from "../i18n.js";
import { confirmAction } from "./confirm.js";
import { confirmRisk, describeRisk } from "./corrections.js";
import { makeRequestId } from "./draft.js";
import { openReport } from "./report.js";

const IN_PROGRESS = "reply_in_progress";
const NOT_SAVED = gettext("Not saved, because a reply was being written. Save again once it has ended.");

/** Return what a player can do to a conversation. A refusal shows in `errorLine`. */
export function createCommands({ api, conversation, scroller, errorLine }) {
  let running = false;
  let refusal = null;

  conversation.addEventListener("change", () => {
    if (refusal?.code === IN_PROGRESS && conversation.isIdle) showText(errorLine, "");
  });

  /** Tell whether the call succeeded. A second press while one is under way does nothing. */
  async function run(call) {
    if (running) return false;
    running = true;
    showText(errorLine, "");
    try {
      await call();
      return true;
    } catch (error) {
      refusal = error;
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

  async function runOnTurn(id, call) {
    if (await run(call)) conversation.refreshTurn(id);
  }

  const act = (action) => runAtEnd(() => api.act(action));

  return {
    act,
    carryOn: (requestId = makeRequestId()) => act({ mode: "continue", request_id: requestId }),
    callOn: (slug) => act({ mode: "continue", to: slug, request_id: makeRequestId() }),
    mute: (slug, muted) => run(() => api.mute(slug, muted)),
    startScene: () => runAtEnd(api.startScene),
    goTo: (place) => act({ mode: "do", text: `go to ${place}`, place, request_id: makeRequestId() }),
    talk: (slug, talk) => runAtEnd(() => api.talk(slug, talk)),
    retry: () => runAtEnd(api.retry),
    retryWith: (instruction) => runAtEnd(() => api.retry(instruction)),
    clearDirection: () => run(api.clearDirection),
    undo: () => runAtEnd(api.undo),
    redo: () => runAtEnd(api.redo),
    choose: (id) => runAtEnd(() => api.choose(id)),
    stop: () => run(api.stop),
    refresh: () => conversation.refresh(),
    remember: ({ id }) => runOnTurn(id, () => api.rememberTurn(id)),
    forget: ({ id }) => runOnTurn(id, () => api.forgetTurn(id)),
    takeBack: ({ id }, request) => runOnTurn(id, () => api.takeBack(id, request)),

    /** Throws on failure, so that the editor can show the reason beside the text. */
    async edit({ id, revision }, text) {
      try {
        if (!(await confirmRisk(await api.readTurn(id), gettext("Save")))) return false;
        await api.editTurn(id, { text, revision });
      } catch (error) {
        throw error.code === IN_PROGRESS ? new Error(NOT_SAVED) : error;
      } finally {
        await conversation.refreshTurn(id);
      }
    },

    async erase({ id }) {
      // If this read fails, erasing will too, and says why.
      const risk = await api.readTurn(id).then(describeRisk, () => "");
      const confirmed = await confirmAction({
        question: gettext("Erase this turn?"),
        detail: [gettext("It leaves the story for good. The turns after it stay."), risk].join(" "),
        verb: gettext("Erase"),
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
        question: gettext("Fork from this turn?"),
        detail: gettext("You go on in a copy that ends here. This adventure stays as it is."),
        verb: gettext("Fork"),
      });
      if (confirmed) run(async () => location.assign(api.locateInFork((await api.fork(id)).id)));
    },
  };
}
