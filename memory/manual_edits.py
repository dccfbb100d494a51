"""Forget, pin, correct or add what a mind knows. Each edit holds from the next prompt."""

from collections.abc import Collection
from typing import cast

from django.db import transaction
from django.db.models import Q, QuerySet

from memory import bank
from memory.models import Command, Memory, Mind, Note, Summary
from memory.notebooks.selectors import BOND
from memory.requests import standing
from memory.requests.targets import keep_words_of
from memory.summaries.tree import retire
from prose.words import split_words
from turns import provenance
from turns.database import atomic_with_retry
from turns.errors import Conflict
from turns.player_text import require_text
from turns.provenance import COUNTS

SUMMARY_LIMIT = 4_000
# Fewer words than this may well be said again of something else.
REPEATED_WORDS = 3


@atomic_with_retry
def set_forgotten(memories: Collection[Memory], forgotten: bool) -> None:
    """Take memories out of their minds, with all that derives from them, or bring them back."""
    provenance_ids = [memory.provenance_id for memory in memories]
    if forgotten:
        # No request that once had them forgotten may bring them back now.
        Command.forgets.through.objects.filter(provenance__in=provenance_ids).delete()
    provenance.set_forgotten(provenance_ids, forgotten)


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
    """Forget or restore a line, with those it superseded, their turns, and repeats of it."""
    lines = _get_superseded(note)
    if not forgotten:
        by_hand = Command.objects.filter(origin=Command.Origin.NOTEBOOK, holds=True)
        if commands := by_hand.filter(forgets=note.provenance_id):
            standing.take_back(commands)
        else:
            provenance.set_forgotten(list(lines.values_list("provenance", flat=True)), False)
        return
    ids = {*lines.filter(provenance__forgotten=False).values_list("provenance", flat=True)}
    # What two people are to each other is no fact of the turn that it is filed under.
    if note.topic != BOND:
        turns = Memory.objects.filter(pk__in=lines.values("memory"), provenance__forgotten=False)
        ids.update(turns.values_list("provenance", flat=True), _find_repeats(note))
    command = Command.objects.create(
        memory=note.memory, kind=Command.Kind.FORGET, origin=Command.Origin.NOTEBOOK, found=True
    )
    standing.hold_forgotten(command, ids)


def _get_superseded(note: Note) -> QuerySet[Note]:
    """Return the line, and the earlier ones on its topic."""
    earlier = Q(
        thread__mind=note.thread.mind_id,
        player=note.player_id,
        topic=note.topic,
        memory__lte=note.memory_id,
    )
    if note.player_id is None:
        earlier &= Q(thread__audience=note.thread.audience)
    return Note.objects.filter(earlier if note.topic else Q(pk=note.pk))


def _find_repeats(note: Note) -> list[int]:
    """Return the provenances of the mind's other memories in which the player says the same."""
    told = note.memory
    if told.player_id is None:
        return []
    own = keep_words_of(told.player_id, Memory.objects.filter(mind=told.mind_id, valid=True))
    words = note.words.strip("*.!。！ ")
    is_same = Q(text=told.text)
    if len(split_words(words)) >= REPEATED_WORDS:
        is_same |= Q(text__icontains=words)
    return list(own.filter(is_same).values_list("provenance", flat=True))
