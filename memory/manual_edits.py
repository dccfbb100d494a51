"""Forget, pin, correct or add what a mind knows. Each edit holds from the next prompt."""

from collections.abc import Collection
from typing import cast

from django.db import transaction

from memory import bank
from memory.models import Memory, Mind, Note, Summary
from memory.summaries.tree import retire
from turns import provenance
from turns.database import atomic_with_retry
from turns.errors import Conflict
from turns.player_text import require_text
from turns.provenance import COUNTS

SUMMARY_LIMIT = 4_000


@atomic_with_retry
def set_forgotten(memories: Collection[Memory], forgotten: bool) -> None:
    """Take memories out of their minds, with all that derives from them, or bring them back."""
    provenance.set_forgotten([memory.provenance_id for memory in memories], forgotten)


@atomic_with_retry
def set_pinned(memories: Collection[Memory], pinned: bool) -> None:
    rows = Memory.objects.filter(pk__in=[memory.pk for memory in memories])
    bank.change_memories(rows, pinned=pinned)


@atomic_with_retry
def correct(memory: Memory, text: str) -> bool:
    """Change what one mind remembers, and say if it differs. The page's story stays as it is."""
    if (text := require_text("text", text)) == memory.text:
        return False
    bank.reword_memories(memory.mind.adventure_id, Memory.objects.filter(pk=memory.pk), text)
    return True


@atomic_with_retry
def add_memory(mind: Mind, audience: str, text: str, *, pinned: bool = False) -> Memory:
    """Give a mind something that never happened in the story."""
    text = require_text("text", text)
    memory = bank.add_memory(mind, audience, text, origin=Memory.Origin.AUTHORED, pinned=pinned)
    # It is None only when a source has changed, and this memory has no sources.
    return cast(Memory, memory)


@atomic_with_retry
def change_summary(
    summary: Summary, *, text: str | None = None, pinned: bool | None = None
) -> None:
    """Correct a summary, which also pins it, or pin it. What was built on it is rebuilt."""
    # Locked, so that upkeep doesn't replace the summary under the correction.
    counting = Summary.objects.filter(COUNTS, pk=summary.pk).select_related("provenance")
    current = counting.select_for_update(of=["provenance"]).first()
    if current is None:
        raise Conflict("The turns behind this summary have changed. Correct the new one instead.")
    if text is not None and text != current.text:
        current.text = require_text("text", text, limit=SUMMARY_LIMIT)
        current.pinned = True
        provenance.revise([current.provenance_id])
    elif pinned is not None:
        current.pinned = pinned
    current.save(update_fields=["text", "pinned"])


@atomic_with_retry
def discard_summary(summary: Summary) -> None:
    """Throw a summary away, pinned or not. Upkeep writes another from its sources."""
    rows = Summary.objects.filter(pk=summary.pk)
    rows.update(pinned=False)
    retire(rows)


@transaction.atomic
def set_note_forgotten(note: Note, forgotten: bool) -> None:
    """Forget or restore a line and those it superseded. Its source turn is still remembered."""
    ids = {note.provenance_id}
    if note.topic:
        earlier = Note.objects.filter(
            thread__mind=note.thread.mind_id,
            player=note.player_id,
            topic=note.topic,
            memory__lte=note.memory_id,
        )
        ids.update(earlier.values_list("provenance", flat=True))
    provenance.set_forgotten(ids, forgotten)
