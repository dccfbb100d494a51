"""Try a model with the smallest of calls."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from inference.interface import LanguageModel, ModelError, Part, Request, Waiting

TRIAL = Request(
    system="You answer in one word.",
    parts=(Part("Say hello."),),
    # Less than a story's reply gets, so that a model whose reasoning would use that up fails here.
    max_tokens=50,
    timeout_seconds=30,
)
# Long enough to load a model that is on disk, or to learn that one can't be downloaded.
LOAD_PATIENCE_SECONDS = 15.0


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
    return Verdict(False, " ".join([f"{model.name} answered.", *getattr(model, "notes", ())]))
