"""Call a model from code that isn't async."""

import asyncio
import os
import threading
from contextlib import aclosing
from functools import cache

from inference.interface import Finished, LanguageModel, Request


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
