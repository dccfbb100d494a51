"""Forget, restore, pin, correct or add memories, notebook lines and summaries.

Each edit is atomic, is written to the audit log, and applies from the next prompt.
"""

from collections.abc import Collection, Mapping, Sequence
from http import HTTPStatus

from django.db import models

from adventures import audit
from memory import manual_edits
from memory.models import Memory, Mind, Note, Summary
from moderation import report_queue
from moderation.inspection import Inspection, name_mind
from moderation.restore_check import require_restored
from turns.audience import EVERYONE
from turns.database import atomic_with_retry
from turns.errors import Missing, Refused
from turns.models import Player

# In one change, which is one transaction.
MOST_MEMORIES = 200
HIGHEST_ID = 2**63 - 1


class Mark(models.TextChoices):
    FORGET = "forget"
    RESTORE = "restore"
    PIN = "pin"
    UNPIN = "unpin"


class SecretNotEditable(Refused):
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
        raise SecretNotEditable


@atomic_with_retry
def mark_memories(
    inspection: Inspection, memories: Sequence[Memory], mark: str, *, reason: str
) -> int:
    """Mark all of them or none, and return how many weren't so already."""
    rows = Memory.objects.filter(pk__in=[memory.pk for memory in memories])
    if mark in (Mark.FORGET, Mark.RESTORE):
        differing = rows.exclude(provenance__forgotten=mark == Mark.FORGET)
    else:
        differing = rows.exclude(pinned=mark == Mark.PIN)
    changing = set(differing.values_list("provenance", flat=True))
    if mark == Mark.FORGET:
        changing |= report_queue.claim_forgetting([memory.provenance_id for memory in memories])
    changed = [memory for memory in memories if memory.provenance_id in changing]
    if mark in (Mark.FORGET, Mark.RESTORE):
        manual_edits.set_forgotten(changed, mark == Mark.FORGET)
    else:
        manual_edits.set_pinned(changed, mark == Mark.PIN)
    for memory in memories if mark == Mark.RESTORE else ():
        require_restored(inspection, memory.provenance_id, _name_memory(memory))
    _log_memories(inspection, mark, changed, reason)
    return len(changed)


def count_held(memories: Collection[Memory]) -> int:
    """Count those that now wait for a moderator, such as for a watched word."""
    return Memory.objects.filter(
        pk__in=[each.pk for each in memories], provenance__held=True
    ).count()


@atomic_with_retry
def correct_memories(inspection: Inspection, texts: Mapping[Memory, str], *, reason: str) -> int:
    """Set the texts of memories, and return how many changed."""
    require_readable(inspection, texts)
    changed = [memory for memory, text in texts.items() if manual_edits.correct(memory, text)]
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
    planted = [manual_edits.add_memory(mind, audience, text, pinned=pinned) for mind in minds]
    _log_memories(inspection, "plant", planted, reason)
    return planted


@atomic_with_retry
def mark_note(inspection: Inspection, note: Note, mark: str, *, reason: str) -> bool:
    """Forget or restore a line, and say whether it wasn't so already."""
    differs = Note.objects.exclude(provenance__forgotten=mark == Mark.FORGET).contains(note)
    subject = f"Line {note.pk} of {name_mind(note.thread.mind)}"
    if differs:
        manual_edits.set_note_forgotten(note, mark == Mark.FORGET)
        _log(inspection, f"{mark} notebook line", [subject], reason)
    if mark == Mark.RESTORE:
        require_restored(inspection, note.provenance_id, subject)
    return differs


@atomic_with_retry
def change_summary(
    inspection: Inspection,
    summary: Summary,
    *,
    text: str | None = None,
    pinned: bool | None = None,
    reason: str,
) -> None:
    manual_edits.change_summary(summary, text=text, pinned=pinned)
    if text not in (None, summary.text):
        _log(inspection, "correct summary", [_name_summary(summary)], reason)
    elif pinned not in (None, summary.pinned):
        mark = Mark.PIN if pinned else Mark.UNPIN
        _log(inspection, f"{mark} summary", [_name_summary(summary)], reason)


@atomic_with_retry
def discard_summary(inspection: Inspection, summary: Summary, *, reason: str) -> None:
    manual_edits.discard_summary(summary)
    _log(inspection, "discard summary", [_name_summary(summary)], reason)


def _name_memory(memory: Memory) -> str:
    return f"Memory {memory.pk} of {name_mind(memory.mind)}"


def _name_summary(summary: Summary) -> str:
    return f"{summary.block.title} of {name_mind(summary.thread.mind)}"


def _log_memories(
    inspection: Inspection, verb: str, memories: Sequence[Memory], reason: str
) -> None:
    _log(inspection, f"{verb} memory", [_name_memory(memory) for memory in memories], reason)


def _log(inspection: Inspection, action: str, subjects: Sequence[str], reason: str) -> None:
    for subject in subjects:
        audit.record(
            inspection.user, action, adventure=inspection.adventure, subject=subject, reason=reason
        )
