"""Compare the whole history that a client sends with the stored chat, to find what is new."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import takewhile
from typing import NamedTuple

# How far back either side's messages are compared.
COMPARED_MESSAGES = 20
JOINT = "\n\n"


class Message(NamedTuple):
    by_player: bool
    text: str


@dataclass(frozen=True)
class StoredChat:
    """How the stored chat ends."""

    # The player's latest lines, oldest first.
    lines: Sequence[str] = ()
    # Every answer that the last line has had.
    replies: Sequence[str] = ()
    # What `Transcript.mark` was when the last line came.
    mark: str = ""


class Intent(Enum):
    SAY = auto()
    RETRY = auto()
    REWORD = auto()


@dataclass(frozen=True)
class Transcript:
    """A history, split after its last reply. At least one message of the player's follows that."""

    earlier: Sequence[Message]
    unanswered: Sequence[str]

    @classmethod
    def split(cls, messages: Sequence[Message]) -> "Transcript":
        count = len(list(takewhile(lambda each: each.by_player, reversed(messages))))
        start = len(messages) - count
        return cls(messages[:start], [each.text for each in messages[start:]])

    @property
    def mark(self) -> str:
        """A digest of the last exchange. It marks the position even in a truncated history."""
        return hashlib.sha256(json.dumps(self.earlier[-2:]).encode()).hexdigest()

    @property
    def last_reply(self) -> str | None:
        return self.earlier[-1].text if self.earlier else None

    @property
    def earlier_lines(self) -> list[str]:
        return [each.text for each in self.earlier if each.by_player]


def detect_intent(transcript: Transcript, record: StoredChat) -> tuple[Intent, str]:
    """Return what the client means, and the words to store. In doubt, nothing is taken back."""
    unanswered = transcript.unanswered
    if not record.lines:
        return Intent.SAY, JOINT.join(unanswered)
    last = record.lines[-1]
    repeats = any(JOINT.join(unanswered[-n:]) == last for n in range(1, COMPARED_MESSAGES + 1))
    in_same_place = transcript.mark == record.mark

    if _goes_on_from(transcript, record):
        # The same line drew the same reply before, so compare how often it repeats.
        sent_run = _count_run([*transcript.earlier_lines, last], last)
        if repeats and in_same_place and sent_run <= _count_run(record.lines, last):
            return Intent.RETRY, last
        return Intent.SAY, JOINT.join(unanswered)
    if repeats:
        return Intent.RETRY, last
    # With no earlier line to go by, an edit looks just like a new chat in the front end.
    is_dropped = not any(_holds(last, message) for message in unanswered)
    if in_same_place and transcript.earlier_lines and is_dropped:
        return Intent.REWORD, _join_unstored(unanswered, record.lines[:-1])
    return Intent.SAY, _join_unstored(unanswered, record.lines)


def _goes_on_from(transcript: Transcript, record: StoredChat) -> bool:
    """Say whether the history shows the last stored line as answered."""
    lines = transcript.earlier_lines
    has_reply = transcript.last_reply in record.replies
    has_line = bool(lines) and _holds(record.lines[-1], lines[-1])
    if transcript.mark == record.mark:
        return has_reply and has_line
    # Either is enough, since clients cut histories anywhere, and restyle replies.
    return has_reply or has_line


def _join_unstored(unanswered: Sequence[str], lines: Sequence[str]) -> str:
    """Leave out the messages that were stored when their reply failed, or was dropped."""
    start = max(0, len(unanswered) - COMPARED_MESSAGES)
    heard = [
        index
        for index in range(start, len(unanswered) - 1)
        if any(_holds(line, unanswered[index]) for line in lines)
    ]
    return JOINT.join(unanswered[heard[-1] + 1 if heard else 0 :])


def _holds(line: str, message: str) -> bool:
    return f"{JOINT}{message}{JOINT}" in f"{JOINT}{line}{JOINT}"


def _count_run(lines: Sequence[str], line: str) -> int:
    return len(list(takewhile(line.__eq__, reversed(lines[-COMPARED_MESSAGES:]))))
