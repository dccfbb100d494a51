"""The hooks of one turn, each of which starts from what the one before left."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any

from adventures.cards.keys import Memo
from adventures.models import Adventure, Script, ScriptRun, World
from adventures.scripts import cards
from adventures.scripts.reports import write_report
from adventures.scripts.runner import run_hook, run_on_script_thread
from adventures.scripts.saved import (
    RUNS_BETWEEN_SNAPSHOTS,
    Saved,
    describe_changes,
    load_saved,
    store_runs,
)
from adventures.scripts.story_view import StoryView, load_view
from adventures.scripts.values import Hook, HookCall, HookResult, Texts
from adventures.state.patches import list_effects
from adventures.state.values import Change
from prose.messages import gettext_noop
from turns.models import Attempt, Player, Turn
from turns.models.log import TURN_TEXT_LIMIT

CACHED_SCRIPTS = 8
FAILED = {
    "input": gettext_noop("This world's script failed on your action, so that stands as typed."),
    "context": gettext_noop("This world's script failed on the prompt, so that went unchanged."),
    "output": gettext_noop("This world's script failed on the reply, so that is shown unchanged."),
}
MESSAGE_CHARACTERS = 2_000
# Given to the output hook in place of a reply, to learn whether it needs one.
STAND_IN_REPLY = "The lamplight wavers, and the evening goes on."

_texts: Memo[str, Texts] = Memo(CACHED_SCRIPTS)


@dataclass
class Session:
    world: World
    texts: Texts
    originals: cards.Originals
    view: StoryView
    saved: Saved
    runs_since_snapshot: int
    seed: str
    # How many turns came before the next hook's.
    action_count: int
    notices: tuple[str, ...] = ()
    # Since the last `store`.
    runs: list[ScriptRun] = field(default_factory=list)
    proposed: list[Change] = field(default_factory=list)
    # Once a hook has run into a limit, the others are left out, so that no turn waits twice.
    has_overrun: bool = False

    @classmethod
    def load(cls, adventure: Adventure, attempt: Attempt, readers: Sequence[Player]) -> "Session":
        world, action = adventure.world, attempt.action
        assert world
        texts = _load_texts(world)
        saved, runs = load_saved(adventure.pk)
        answers = [{"question": asked, "answer": said} for asked, said in adventure.answers.items()]
        saved.state.setdefault("placeholders", answers)
        # A fork's turns have new ids and no alternatives, but keep their times.
        last = action.replies.order_by("pk").last() if attempt.is_retry else None
        seed = f"{(last or action).at.timestamp()} {action.depth}"
        view = load_view(adventure, action, attempt.player, readers, texts.source)
        originals = cards.load_originals(adventure)
        return cls(world, texts, originals, view, saved, runs, seed, action.depth)

    def has(self, hook: Hook) -> bool:
        return self.texts.has(hook) and not self.has_overrun

    @property
    def memory(self) -> dict[str, str]:
        """The texts in `state.memory`."""
        memory = self.saved.state.get("memory")
        texts = memory.items() if isinstance(memory, dict) else ()
        return {name: text for name, text in texts if isinstance(text, str)}

    @property
    def message(self) -> str:
        message = self.saved.state.get("message")
        return message.strip()[:MESSAGE_CHARACTERS] if isinstance(message, str) else ""

    def branch(self, number: int = 0) -> "Session":
        """Return a session that goes on from here by itself, such as for one of several drafts."""
        runs, seed = list(map(copy, self.runs)), f"{self.seed} {number}"
        return replace(self, runs=runs, proposed=list(self.proposed), seed=seed)

    async def run(self, hook: Hook, text: str, info: Mapping[str, int] | None = None) -> HookResult:
        """Run a hook, and take over its changes."""
        if not self.has(hook):
            return HookResult(text, self.saved.state, ())
        return await run_on_script_thread(self.world.pk, self._run, hook, text, info or {})

    async def run_opening(self) -> None:
        """At the first action, show the input hook the opening, as scripts set themselves up then.

        The opening stays as it is.
        """
        history = self.view.history
        is_first = not self.runs_since_snapshot and {turn["type"] for turn in history} == {"start"}
        if is_first and self.has("input"):
            await run_on_script_thread(self.world.pk, self._run_opening)

    async def answer_alone(self) -> str | None:
        """If the output hook would say the same whatever the model wrote, run it and return that.

        It is tried on a stand-in reply, and then on a text that can't be read without failing.
        """
        if not self.has("output"):
            return None
        return await run_on_script_thread(self.world.pk, self._answer_alone)

    def store(self, turn: Turn, *, is_newest: bool = True) -> None:
        """Store the runs so far with their turn, in its transaction."""
        is_due = is_newest and self.runs_since_snapshot >= RUNS_BETWEEN_SNAPSHOTS
        store_runs(turn, self.runs, self.saved if is_due else None)
        if is_due and self.runs:
            self.runs_since_snapshot = 0

    def _run(self, hook: Hook, text: str, info: Mapping[str, int]) -> HookResult:
        call = self._prepare(hook, text, info)
        result = run_hook(self.texts, call)
        self._take_over(call, result)
        return result

    def _run_opening(self) -> None:
        opening = "\n\n".join(turn["text"] for turn in self.view.history)
        call = replace(self._prepare("input", opening, {"actionCount": 0}), history=())
        result = run_hook(self.texts, replace(call, seed=f"{call.seed} opening"))
        # A script that was written for actions alone may throw, which is no news to the player.
        if result.error is None or result.error.is_limit:
            self._take_over(call, replace(result, text=opening, stop=False))

    def _answer_alone(self) -> str | None:
        call = self._prepare("output", STAND_IN_REPLY, {})
        result = run_hook(self.texts, call)
        if result.error and result.error.is_limit:
            self._take_over(call, result)
        if result.error or STAND_IN_REPLY in result.text:
            return None
        blind = run_hook(self.texts, replace(call, text=None))
        if replace(blind, log=result.log, milliseconds=result.milliseconds) != result:
            return None
        self._take_over(replace(call, text=""), result)
        return result.text

    def _prepare(self, hook: Hook, text: str, info: Mapping[str, int]) -> HookCall:
        names = self.view.names
        about: dict[str, Any] = {"characterNames": names, "characters": names or [""]}
        return HookCall(
            hook,
            text,
            self.saved.state,
            cards.list_cards(self.originals, self.saved),
            self.view.history,
            {"actionCount": self.action_count, **about, **info},
            self.view.hearsay,
            f"{self.seed} {hook}",
        )

    def _take_over(self, call: HookCall, result: HookResult) -> None:
        before, message = self.saved, self.message
        self.saved = before.model_copy(update={"state": result.state})
        if result.cards != call.cards:
            self.saved = cards.save_cards(self.originals, self.saved, result.cards)
        self.proposed += [change for each in result.proposals for change in list_effects(each)]
        if self.message and self.message != message:
            self.notices += (self.message,)
        if result.error:
            self.notices += (FAILED[call.hook],)
            self.has_overrun = result.error.is_limit
        report = write_report(call, result)
        if result.stop and call.hook == "input":
            is_new = result.text.strip() not in ("", (call.text or "").strip())
            report.answer = result.text[:TURN_TEXT_LIMIT] if is_new else self.message
        self.runs.append(
            ScriptRun(
                hook=call.hook,
                changes=describe_changes(before, self.saved),
                report=report.model_dump_json(exclude_defaults=True),
                failed_digest=self.world.script_digest if result.error else "",
            )
        )


def _load_texts(world: World) -> Texts:
    if texts := _texts.get(world.script_digest):
        return texts
    scripts = Script.objects.filter(world=world, world__script_digest=world.script_digest)
    # With none, it has been changed this very moment.
    return _texts.keep(world.script_digest, Texts(**s.texts)) if (s := scripts.first()) else Texts()
