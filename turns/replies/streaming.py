"""Stream one model call to its readers, until it ends or the player presses Stop.

Readers who can't have text taken back, as in OpenAI's protocol, get an append-only stream.
"""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass

from inference.interface import (
    Chunk,
    Finished,
    LanguageModel,
    Request,
    Reset,
    Usage,
    Waiting,
)
from inference.tokens import count_tokens
from prose.messages import gettext_noop
from prose.sentences import find_sentence_ends
from turns.replies.attempts import ReplyFailed
from turns.replies.live import LiveReply

# A preview reads the whole text, so one for every word of a long reply would stall the event loop.
PREVIEW_GROWTH = 0.01

# Takes the text so far. Returns what is safe to show, and whether the rest is of no use.
Preview = Callable[[str], tuple[str, bool]]

STARTED_OVER = "started_over"

# The models whose last reply started over. One that reasons without an opening tag does so
# every time, so nothing of theirs is shown early until a reply comes straight through.
_starting_over: set[str] = set()


class Stopped(ReplyFailed):
    def __init__(self) -> None:
        super().__init__(
            "stopped", gettext_noop("The reply was stopped before its first whole sentence.")
        )


@dataclass(frozen=True)
class Draft:
    call: Finished
    stopped: bool = False
    # The model took back words that it had written.
    started_over: bool = False


async def write_draft(
    model: LanguageModel, request: Request, live: LiveReply, preview: Preview, *, shown: bool = True
) -> Draft:
    """Return what the model wrote, all of it or as much as came before Stop."""
    text, started_over = "", False

    async def read() -> Finished | None:
        nonlocal text, started_over
        previewed_length = 0
        async with aclosing(model.stream(request)) as stream:
            async for event in stream:
                match event:
                    case Finished():
                        return event
                    case Waiting():
                        live.show_waiting(event)
                    case Reset():
                        text, started_over = "", started_over or bool(text)
                    case Chunk():
                        text += event.text
                if abs(len(text) - previewed_length) < len(text) * PREVIEW_GROWTH:
                    continue
                previewed_length = len(text)
                visible, over = preview(text)
                if shown:
                    live.show(visible)
                if over:
                    break
        return None

    reading = asyncio.create_task(read())
    stopping = asyncio.create_task(live.stopped.wait())
    try:
        await asyncio.wait([reading, stopping], return_when=asyncio.FIRST_COMPLETED)
        stopped = not reading.done()
        finished = None if stopped else reading.result()
    finally:
        reading.cancel()
        stopping.cancel()
    call = finished or Finished(text, model.name, _estimate_usage(request, text))
    return Draft(call, stopped, started_over)


def _estimate_usage(request: Request, text: str) -> Usage:
    sent = count_tokens(request.system) + sum(count_tokens(part.text) for part in request.parts)
    return Usage(input_tokens=sent, output_tokens=count_tokens(text), estimated=True)


class StartedOver(ReplyFailed):
    def __init__(self) -> None:
        super().__init__(
            STARTED_OVER,
            "The model started its reply over after part of it had been sent. That part is void, "
            "and no reply was stored. Send the message again.",
        )


async def write_append_only(
    model: LanguageModel,
    request: Request,
    live: LiveReply,
    preview: Preview,
    measure_settled: Callable[[str], int],
) -> Draft:
    """Like `write_draft`, but show only whole sentences that won't be taken back."""
    shows_early = model.name not in _starting_over

    def preview_settled(written: str) -> tuple[str, bool]:
        text, over = preview(written)
        if not text.startswith(live.text):
            return live.text, over or not live.text.startswith(text)
        if not shows_early or max(find_sentence_ends(text), default=0) <= len(live.text):
            return live.text, over
        return text[: max(len(live.text), measure_settled(text))], over

    draft = await write_draft(model, request, live, preview_settled)
    if draft.started_over:
        _starting_over.add(model.name)
    else:
        _starting_over.discard(model.name)
    return draft
