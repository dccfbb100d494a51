"""One call to the model, shown as it streams and ended early by Stop."""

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
from turns.replies.attempts import ReplyFailed
from turns.replies.live import LiveReply

# A preview reads the whole text, so one for every word of a long reply would stall the event loop.
PREVIEW_GROWTH = 0.01

# Takes the text so far. Returns what is safe to show, and whether the rest is of no use.
Preview = Callable[[str], tuple[str, bool]]


class Stopped(ReplyFailed):
    def __init__(self) -> None:
        super().__init__("stopped", "The reply was stopped before its first whole sentence.")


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
