"""A reply while it is being written, for any number of readers to follow."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from inference.interface import Waiting
from turns.models import Attempt, Turn
from turns.replies.attempts import ReplyFailed

# Text that arrives faster than this is sent together.
BATCH_SECONDS = 0.07


@dataclass(frozen=True)
class Answer:
    """What was stored in answer to an action."""

    turns: list[Turn]
    warnings: tuple[str, ...] = ()


class LiveReply:
    """Holds only the latest text, so a slow reader holds nothing up and misses nothing."""

    def __init__(self, attempt: Attempt | None) -> None:
        self.attempt = attempt
        self.speaker = ""
        self.text = ""
        # Set before the writing starts, for a reader who can't have text taken back.
        self.append_only = False
        self.stopped = asyncio.Event()
        self._waiting: Waiting | None = None
        self._outcome: Answer | ReplyFailed | None = None
        self._changed = asyncio.Event()
        self._ended = asyncio.Event()

    def show(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self._wake_readers()

    def show_waiting(self, waiting: Waiting) -> None:
        self._waiting = waiting
        self._wake_readers()

    def end(self, outcome: Answer | ReplyFailed) -> None:
        self._outcome = outcome
        self._ended.set()
        self._wake_readers()

    async def wait(self) -> Answer:
        """Return the stored answer, or raise `ReplyFailed`."""
        while self._outcome is None:
            await self._ended.wait()
        if isinstance(self._outcome, ReplyFailed):
            raise self._outcome
        return self._outcome

    @property
    def has_ended(self) -> bool:
        return self._ended.is_set()

    async def wait_for_more(self, length: int) -> None:
        """Return once the text is longer than that, or the reply has ended."""
        while len(self.text) <= length and not self.has_ended:
            await self._changed.wait()

    async def follow(self) -> AsyncIterator[dict[str, Any]]:
        """Yield `waiting`, `chunk` and `reset` events until the reply ends, well or badly."""
        sent, told = "", None
        while True:
            changed, ended = self._changed, self._ended.is_set()
            text, waiting = self.text, self._waiting
            if waiting is not None and waiting != told:
                told = waiting
                yield {"type": "waiting", "message": waiting.message, "fraction": waiting.fraction}
            if not text.startswith(sent):
                sent = ""
                yield {"type": "reset"}
            if new := text[len(sent) :]:
                yield {"type": "chunk", "speaker": self.speaker, "offset": len(sent), "text": new}
                sent = text
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._ended.wait(), BATCH_SECONDS)
            if ended:
                return
            await changed.wait()

    def _wake_readers(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
