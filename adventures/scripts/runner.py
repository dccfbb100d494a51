"""Run one hook of a script, from plain values to plain values. Nothing here uses the database."""

import asyncio
import hashlib
import json
import re
import struct
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import pydantic
from django.core.exceptions import ValidationError

from adventures.scripts import limits
from adventures.scripts.processes import TOO_SLOW, Killed, run_source
from adventures.scripts.values import (
    CardChanges,
    Hook,
    HookCall,
    HookResult,
    ScriptCard,
    ScriptError,
    Texts,
)
from adventures.state.patches import validate_effects
from adventures.state.values import Shared, Sheet

# The engine has no wheel for Intel Macs.
HAS_ENGINE = find_spec("quickjs") is not None
RUNS_AT_ONCE_PER_WORLD = 3

P = ParamSpec("P")
T = TypeVar("T")

_FRAME = re.compile(r"^ +at .*?<input>:(\d{1,9})", re.MULTILINE)
# Half of a character and NUL, which a database refuses. An escaped backslash is matched to pass it.
_UNSTORABLE = re.compile(rb"(\\\\)|\\u(?:d[89a-f][0-9a-f]{2}|0000)")
_PLAINER = {
    "InternalError: interrupted": TOO_SLOW,
    "InternalError: out of memory": f"It needed more than {limits.MEMORY_BYTES // 2**20} MB.",
    # With no memory left even for an error, the engine throws this.
    "null": f"It needed more than {limits.MEMORY_BYTES // 2**20} MB, or threw null.",
}
_NO_SCENE = {
    **Shared().model_dump(),
    "sheet": Sheet().model_dump(by_alias=True),
    "here": [],
    "beliefs": {},
}
_threads: WeakValueDictionary[Hashable, ThreadPoolExecutor] = WeakValueDictionary()


class _Answer(pydantic.BaseModel):
    text: str = ""
    stop: bool = False
    state: dict[str, Any] = {}
    # An unchanged card is given by its id.
    cards: list[str | ScriptCard] = []
    proposals: list[Any] = []
    log: list[str] = []
    thrown: str | None = None
    lines_above: int = 0


class _Refused(Exception):
    pass


def run_hook(texts: Texts, call: HookCall) -> HookResult:
    """Run the library and one hook in a child process. A script's failure is returned as `error`.

    This can block for seconds, so never call it in a transaction or on a database thread.
    """
    unchanged = HookResult(call.text or "", call.state, call.cards)
    if not texts.has(call.hook):
        return unchanged
    started, answer = time.monotonic(), _Answer()
    try:
        answer = _ask(texts, call)
        if answer.thrown is None:
            result = _read_result(answer, call)
        else:
            result = replace(unchanged, error=_locate_error(answer, texts, call.hook))
    except (Killed, _Refused) as error:
        is_limit = isinstance(error, Killed)
        result = replace(unchanged, error=ScriptError(str(error), call.hook, None, is_limit))
    log = [line[: limits.LOG_LINE_CHARACTERS] for line in answer.log[: limits.LOG_LINES]]
    return replace(result, log=log, milliseconds=round(1000 * (time.monotonic() - started)))


async def run_on_script_thread(
    world_id: int | None, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """Do `work` on the world's own threads, so that a slow script waits only for itself."""
    threads = _threads.setdefault(world_id, ThreadPoolExecutor(RUNS_AT_ONCE_PER_WORLD, "script"))
    return await asyncio.wrap_future(threads.submit(work, *args, **kwargs))


def _ask(texts: Texts, call: HookCall) -> _Answer:
    if not HAS_ENGINE:
        raise _Refused("Scripts can't run here, as the quickjs-ng package isn't installed.")
    *seed, card_id = struct.unpack("<4iQ", hashlib.sha256(call.seed.encode()).digest()[:24])
    given = {
        "text": call.text,
        "state": {"memory": {}, **call.state},
        "cards": [vars(card) for card in call.cards],
        "history": call.history,
        "info": {"actionCount": len(call.history), "characterNames": [], "characters": []}
        | dict(call.info),
        "hearsay": _NO_SCENE | dict(call.hearsay),
        "seed": seed,
        "firstCardId": 10**14 + card_id % 10**14,
        "limits": {"logLines": limits.LOG_LINES, "logLineCharacters": limits.LOG_LINE_CHARACTERS},
    }
    answer = run_source(f"{texts.library}\n{getattr(texts, call.hook)}", given)
    try:
        return _Answer.model_validate_json(_UNSTORABLE.sub(rb"\1", answer))
    except pydantic.ValidationError as error:
        raise _Refused("`state` must be an object that fits JSON, and not too deep.") from error


def _read_result(answer: _Answer, call: HookCall) -> HookResult:
    text, stop = answer.text, answer.stop
    # The word is AI Dungeon's older way to stop, unless it is what the player typed.
    if call.hook != "output" and text == "stop" != call.text:
        text, stop = "", True
    if call.hook == "context":
        text = text or call.text or ""
    elif not text and not stop:
        raise _Refused('It gave an empty text. To show nothing, give " ".')
    longest = limits.TEXT_CHARACTERS[call.hook]
    if len(text) > max(longest, len(call.text or "")):
        raise _Refused(f"Its text is longer than {longest:,} characters.")
    if len(json.dumps(answer.state, ensure_ascii=False)) > limits.STATE_CHARACTERS:
        raise _Refused(f"`state` is larger than {limits.STATE_CHARACTERS:,} characters.")
    if len(answer.proposals) > limits.PROPOSALS:
        raise _Refused(f"It proposed more than {limits.PROPOSALS} changes.")
    try:
        for proposal in answer.proposals:
            validate_effects(proposal)
    except ValidationError as error:
        raise _Refused(f"hearsay.propose: {error.messages[0]}") from error
    cards, changes = _read_cards(answer.cards, call.cards)
    return HookResult(text, answer.state, cards, stop, changes, answer.proposals)


def _read_cards(
    listed: Sequence[str | ScriptCard], given: Sequence[ScriptCard]
) -> tuple[list[ScriptCard], CardChanges]:
    if len(listed) > max(limits.CARDS, len(given)):
        raise _Refused(f"It made more than {limits.CARDS:,} story cards.")
    before = {card.id: card for card in given}
    found = (before.get(each) if isinstance(each, str) else each for each in listed)
    after = {card.id: card for card in found if card}
    written = [card for card in after.values() if card is not before.get(card.id)]
    if any(_measure(card) > limits.CARD_CHARACTERS for card in written):
        raise _Refused(f"A story card is longer than {limits.CARD_CHARACTERS:,} characters.")
    most = max(limits.ALL_CARDS_CHARACTERS, sum(map(_measure, given))) if written else None
    if most and sum(map(_measure, after.values())) > most:
        raise _Refused(f"The story cards hold more than {most:,} characters.")
    return list(after.values()), CardChanges(
        added=tuple(card for card in written if card.id not in before),
        updated=tuple(card for card in written if before.get(card.id, card) != card),
        removed=tuple(card for card in given if card.id not in after),
    )


def _measure(card: ScriptCard) -> int:
    return sum(map(len, vars(card).values()))


def _locate_error(answer: _Answer, texts: Texts, hook: Hook) -> ScriptError:
    thrown = answer.thrown or ""
    message = thrown.partition("\n")[0][: limits.LOG_LINE_CHARACTERS]
    message, is_limit = _PLAINER.get(message, message), message in _PLAINER
    lines = (int(number) - answer.lines_above for number in _FRAME.findall(thrown))
    line = next((each for each in lines if each > 0), None)
    library_lines = texts.library.count("\n") + 1
    if line is not None and line <= library_lines:
        return ScriptError(message, "library", line, is_limit)
    return ScriptError(message, hook, line and line - library_lines, is_limit)
