"""Merge two private chats, or two memory threads, in chronological order.

Ids rise along every path, and forks and prompts rely on that, so the order is that of the ids.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from django.db.models import Model

from adventures.models import Remainder
from memory import upkeep
from memory.models import Embedding, Memory, Note, Summary, Thread
from memory.summaries import tree
from personas import growth
from personas.models import Attention, Growth, Talk
from turns import events, jobs
from turns.database import BATCH_ROWS, in_batches
from turns.models import (
    Attempt,
    Conversation,
    PromptBundle,
    Provenance,
    StandingDirection,
    Turn,
    Variable,
)

M = TypeVar("M", bound=Model)


def merge_chat(chat: Conversation, audience: str) -> None:
    """Move a locked chat to another audience, merging it into their chat with that character."""
    kept = Conversation.objects.filter(character=chat.character_id, audience=audience).first()
    if kept is None:
        Conversation.objects.filter(pk=chat.pk).update(audience=audience)
        return
    both = Turn.objects.filter(conversation__in=[chat, kept])
    turns = list(both.order_by("pk"))
    kept.head = _chain(turns)
    for turn in turns:
        turn.conversation, turn.redoable = kept, False
    # Off the path meanwhile, where two turns may have one depth.
    both.update(active=False)
    _save(turns, "conversation", "parent", "depth", "active", "redoable")
    kept.save(update_fields=["head"])

    for thread in chat.threads.all():
        merge_thread(thread, audience, kept.pk)
    for model in (Attempt, PromptBundle, Remainder, StandingDirection, Talk, Variable):
        model.objects.filter(conversation=chat).update(conversation=kept)
    Attention.objects.filter(viewing=chat).update(viewing=kept)
    chat.delete()
    events.announce_change(kept)


def merge_thread(thread: Thread, audience: str, conversation_id: int | None) -> None:
    """Move a thread to an audience and conversation, merging it with its mind's thread there."""
    there = {"audience": audience, "conversation": conversation_id}
    kept = Thread.objects.select_for_update().filter(mind=thread.mind_id, **there).first()
    if kept is None:
        Thread.objects.filter(pk=thread.pk).update(**there)
        return
    both = [kept, Thread.objects.select_for_update().get(pk=thread.pk)]
    memories = list(Memory.objects.filter(thread__in=both).order_by("pk"))
    off_path = Memory.objects.filter(thread__in=both, turn__active=False)
    slots = _order_slots(memories, set(off_path.values_list("pk", flat=True)))
    for each in both:
        _retire_shifted(each, slots)

    version = max(each.version for each in both) + 1
    positions = {slot: position for position, slot in enumerate(slots)}
    for memory in memories:
        memory.position = positions[memory.thread_id, memory.position]
        memory.thread, memory.version = kept, version
    _save(memories, "thread", "position", "version")
    Thread.objects.filter(pk=kept.pk).update(version=version, window_start=0)
    for model in (Embedding, Growth, Note, Summary):
        model.objects.filter(thread=thread).update(thread=kept)
    thread.delete()

    adventure_id = kept.mind.adventure_id
    upkeep.index_soon(adventure_id)
    if conversation_id:
        jobs.enqueue(adventure_id, upkeep.READ, conversation_id)
        upkeep.summarize_soon(adventure_id, kept.pk)
        upkeep.file_later(adventure_id, kept.pk)
        jobs.enqueue(adventure_id, growth.GROW, kept.pk)


def _chain(turns: Sequence[Turn]) -> Turn | None:
    """Link the active turns into one path, and return its head. Retries stay siblings."""
    by_id = {turn.pk: turn for turn in turns}
    new_parents: dict[tuple[int, int | None], Turn | None] = {}
    head = None
    for turn in turns:
        if turn.active:
            new_parents[turn.conversation_id, turn.parent_id], head = head, turn
    for turn in turns:
        old_parent = by_id[turn.parent_id] if turn.parent_id else None
        parent = new_parents.get((turn.conversation_id, turn.parent_id), old_parent)
        # A turn that is off the path can't follow one that came after it.
        turn.parent = old_parent if parent and parent.pk > turn.pk else parent
        turn.depth = turn.parent.depth + 1 if turn.parent else 0
    return head


def _order_slots(memories: Iterable[Memory], off_path: set[int]) -> list[tuple[int, int]]:
    """Return each thread and position that is in use, in the order of what is on the path there."""
    held: dict[tuple[int, int], list[int]] = defaultdict(list)
    for memory in memories:
        held[memory.thread_id, memory.position].append(memory.pk)

    def rank(slot: tuple[int, int]) -> tuple[bool, object]:
        on_path = [pk for pk in held[slot] if pk not in off_path]
        return (False, on_path[0]) if on_path else (True, slot)

    return sorted(held, key=rank)


def _retire_shifted(thread: Thread, slots: Sequence[tuple[int, int]]) -> None:
    """Drop the summaries and growth that cover a position which the merge has shifted."""
    shifted = (position for position, slot in enumerate(slots) if slot != (thread.pk, position))
    unshifted = next(shifted, len(slots))
    outdated = [each.pk for each in thread.summaries.all() if each.block.end > unshifted]
    for batch in in_batches(outdated):
        tree.retire(Summary.objects.filter(pk__in=batch))
    regrown = thread.growth.filter(start__gt=unshifted - growth.STRETCH_TURNS)
    Provenance.objects.filter(growth__in=regrown).delete()


def _save(rows: list[M], *fields: str) -> None:
    # An upsert, because bulk_update builds a CASE for every value and is many times slower.
    if rows:
        type(rows[0])._base_manager.bulk_create(
            rows, BATCH_ROWS, update_conflicts=True, update_fields=fields, unique_fields=["id"]
        )
