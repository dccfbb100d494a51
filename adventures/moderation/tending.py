"""Putting minds right. Each change is whole, is logged, and holds from the very next prompt."""

from collections.abc import Collection, Mapping, Sequence
from http import HTTPStatus

from django.db import models

from adventures.moderation import audit
from adventures.moderation.inspection import Inspection, name_mind
from memory import curation
from memory.models import Memory, Mind, Note, Summary
from memory.notebooks import curation as notebooks
from turns.audience import EVERYONE
from turns.errors import Missing, Refused
from turns.models import Player
from turns.transactions import atomic_with_retry

# In one change, which is one transaction.
MOST_MEMORIES = 200
HIGHEST_ID = 2**63 - 1


class Mark(models.TextChoices):
    FORGET = "forget"
    RESTORE = "restore"
    PIN = "pin"
    UNPIN = "unpin"


class KeptSecret(Refused):
    status = HTTPStatus.FORBIDDEN
    code = "permission_denied"

    def __init__(self) -> None:
        super().__init__("Only the world's creator or a moderator can correct a secret.")


def find_memories(inspection: Inspection, ids: Collection[int]) -> list[Memory]:
    """Return all of these memories, or refuse if any isn't in the adventure."""
    memories = list(inspection.get_memories().filter(pk__in=ids).order_by("pk"))
    if len(memories) < len(set(ids)):
        raise Missing("Some of those memories aren't in this adventure. Nothing was changed.")
    return memories


def require_readable(inspection: Inspection, memories: Collection[Memory]) -> None:
    if not inspection.with_secrets and any(memory.secret for memory in memories):
        raise KeptSecret


@atomic_with_retry
def mark_memories(
    inspection: Inspection, memories: Sequence[Memory], mark: str, *, reason: str
) -> None:
    if mark in (Mark.FORGET, Mark.RESTORE):
        curation.set_forgotten(memories, mark == Mark.FORGET)
    else:
        curation.set_pinned(memories, mark == Mark.PIN)
    _log_memories(inspection, mark, memories, reason)


@atomic_with_retry
def correct_memories(inspection: Inspection, texts: Mapping[Memory, str], *, reason: str) -> int:
    """Give memories new words, and return how many of them read differently now."""
    require_readable(inspection, texts)
    changed = [memory for memory, text in texts.items() if curation.correct(memory, text)]
    _log_memories(inspection, "correct", changed, reason)
    return len(changed)


@atomic_with_retry
def plant_memories(
    inspection: Inspection,
    minds: Sequence[Mind],
    text: str,
    *,
    player: Player | None = None,
    pinned: bool = False,
    reason: str,
) -> list[Memory]:
    """Give each mind a memory, which it uses only with that player if one is named."""
    audience = player.audience if player else EVERYONE
    planted = [curation.plant(mind, audience, text, pinned=pinned) for mind in minds]
    _log_memories(inspection, "plant", planted, reason)
    return planted


@atomic_with_retry
def mark_note(inspection: Inspection, note: Note, mark: str, *, reason: str) -> None:
    notebooks.set_forgotten(note, mark == Mark.FORGET)
    subject = f"Line {note.pk} of {name_mind(note.thread.mind)}"
    _log(inspection, f"{mark} notebook line", [subject], reason)


@atomic_with_retry
def change_summary(
    inspection: Inspection,
    summary: Summary,
    *,
    text: str | None = None,
    pinned: bool | None = None,
    reason: str,
) -> None:
    curation.change_summary(summary, text=text, pinned=pinned)
    if text not in (None, summary.text):
        _log(inspection, "correct summary", [_name_summary(summary)], reason)
    elif pinned not in (None, summary.pinned):
        mark = Mark.PIN if pinned else Mark.UNPIN
        _log(inspection, f"{mark} summary", [_name_summary(summary)], reason)


@atomic_with_retry
def discard_summary(inspection: Inspection, summary: Summary, *, reason: str) -> None:
    curation.discard_summary(summary)
    _log(inspection, "discard summary", [_name_summary(summary)], reason)


def _name_summary(summary: Summary) -> str:
    return f"{summary.block.title} of {name_mind(summary.thread.mind)}"


def _log_memories(
    inspection: Inspection, verb: str, memories: Sequence[Memory], reason: str
) -> None:
    subjects = [f"Memory {memory.pk} of {name_mind(memory.mind)}" for memory in memories]
    _log(inspection, f"{verb} memory", subjects, reason)


def _log(inspection: Inspection, action: str, subjects: Sequence[str], reason: str) -> None:
    for subject in subjects:
        audit.record(
            inspection.user, action, adventure=inspection.adventure, subject=subject, reason=reason
        )
