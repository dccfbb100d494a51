"""Call a model and wait for its whole reply: from sync code, or to test the settings."""

import asyncio
import os
import threading
from contextlib import aclosing
from dataclasses import dataclass
from functools import cache

from inference.interface import Finished, LanguageModel, ModelError, Part, Request, Waiting
from prose.messages import fill_message, join_messages

TRIAL = Request(
    system="You answer in one word.",
    parts=(Part("Say hello."),),
    # Less than a story's reply gets, so that a model whose reasoning would use that up fails here.
    max_tokens=50,
    timeout_seconds=30,
)
# Long enough to load a model that is on disk, or to learn that one can't be downloaded.
LOAD_PATIENCE_SECONDS = 15.0


def complete(model: LanguageModel, request: Request) -> Finished:
    """Block until the whole reply is there, or raise `ModelError`. Safe from any thread."""
    future = asyncio.run_coroutine_threadsafe(collect(model, request), get_background_loop())
    try:
        return future.result()
    finally:
        future.cancel()  # Ends the model's work if the wait was interrupted.


async def collect(model: LanguageModel, request: Request) -> Finished:
    """Return the whole reply, or raise `ModelError`."""
    async with aclosing(model.stream(request)) as events:
        async for event in events:
            if isinstance(event, Finished):
                return event
    raise AssertionError(f"{model.name} ended its stream without finishing.")


def get_background_loop() -> asyncio.AbstractEventLoop:
    return _start_loop(os.getpid())


@cache
def _start_loop(process_id: int) -> asyncio.AbstractEventLoop:
    """Return a loop that lasts, and so keeps its connections. A forked worker needs its own."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-calls", daemon=True).start()
    return loop


@dataclass(frozen=True)
class Verdict:
    has_failed: bool
    message: str


async def try_model(model: LanguageModel) -> Verdict:
    """Report whether the model answers. One that is still downloading is left to go on."""
    loop = asyncio.get_running_loop()
    deadline = loop.time() + LOAD_PATIENCE_SECONDS
    try:
        async with aclosing(model.stream(TRIAL)) as events:
            async for event in events:
                if isinstance(event, Waiting) and loop.time() > deadline:
                    return Verdict(False, f"{model.name} isn't ready yet. {event.message}")
    except ModelError as error:
        return Verdict(True, str(error))
    answered = fill_message("%(name)s answered.", name=model.name)
    return Verdict(False, join_messages(answered, *getattr(model, "notes", ())))
