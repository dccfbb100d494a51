"""A language model that says what a test tells it to."""

import asyncio
import re
import threading
from collections import deque
from dataclasses import dataclass, field

from inference.interface import Chunk, Finished, Usage


@dataclass
class Hold:
    """Streams its text, then waits until it is released."""

    text: str = ""
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    abandoned: threading.Event = field(default_factory=threading.Event)


@dataclass
class CutOff:
    text: str


class ScriptedModel:
    """Answers from its queue, then with `default`.

    An answer is a text, a `Hold`, a `CutOff`, an exception, or a function from the whole prompt to
    one of those.
    """

    name = "scripted"
    built_in = False
    small = False

    def __init__(self, default="The story goes on."):
        self.default = default
        self.requests = []
        self._answers = deque()

    def queue(self, *answers):
        self._answers.extend(answers)

    @property
    def prompts(self):
        return [join_prompt(request) for request in self.requests]

    @property
    def last_prompt(self):
        return join_prompt(self.requests[-1])

    async def stream(self, request):
        self.requests.append(request)
        answer = self._answers.popleft() if self._answers else self.default
        answer = answer(join_prompt(request)) if callable(answer) else answer
        if isinstance(answer, Exception):
            raise answer
        text = getattr(answer, "text", answer)
        for piece in re.findall(r"\s*\S+|\s+", text):
            yield Chunk(piece)
            await asyncio.sleep(0)
        if isinstance(answer, Hold):
            await _wait(answer)
        yield Finished(text, self.name, Usage(100, 10), cut_off=isinstance(answer, CutOff))


def join_prompt(request):
    return "\n\n".join([request.system, *(part.text for part in request.parts)])


async def _wait(hold):
    hold.reached.set()
    try:
        while not hold.released.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.005)
    except asyncio.CancelledError:
        hold.abandoned.set()
        raise
