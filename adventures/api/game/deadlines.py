"""Counting `timeout_ms` from when the call came."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace

from adventures.models import Adventure
from adventures.play.turn import answer
from personas.dialogue.stage import Cues
from turns.models import Attempt
from turns.replies.live import Answer, LiveReply


def answer_in_time(cues: Cues) -> Callable[[Adventure, Attempt, LiveReply], Awaitable[Answer]]:
    """Return a writer whose time runs from now, since in a group it first waits for its turn."""
    called_at = time.monotonic()

    async def write(adventure: Adventure, attempt: Attempt, live: LiveReply) -> Answer:
        allowed = cues.timeout_seconds
        left = allowed and allowed - (time.monotonic() - called_at)
        return await answer(adventure, attempt, live, cues=replace(cues, timeout_seconds=left))

    return write
