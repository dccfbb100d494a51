"""Name the corrections that a change would undo, so that a person can be told first."""

from collections.abc import Sequence

from django.db.models import QuerySet

from memory.models import Memory, Summary
from moderation.inspection import name_mind
from turns.models import Turn
from turns.provenance import COUNTS, find_dependents


def list_for_memories(memories: Sequence[Memory]) -> list[str]:
    """Name the pinned summaries that leave the prompts if these are changed or forgotten."""
    threads = {memory.thread_id for memory in memories}
    pinned = Summary.objects.filter(COUNTS, pinned=True, thread__in=threads)
    summaries = list(pinned.select_related("thread__mind__character__persona").order_by("start"))
    # A reply that rests on a memory goes with it, and may lie in the next scene.
    fallen = find_dependents([memory.provenance_id for memory in memories]) if summaries else set()
    return [
        f"The pinned summary of {summary.block.title} ({name_mind(summary.thread.mind)})"
        for summary in summaries
        if summary.provenance_id in fallen
        or any(
            memory.thread_id == summary.thread_id
            and summary.start <= memory.position < summary.block.end
            for memory in memories
        )
    ]


def list_for_turn(turn: Turn, readable: QuerySet[Memory]) -> list[str]:
    """Name what editing or erasing a turn undoes, among the memories that someone may read."""
    heard = readable.filter(turn=turn, valid=True).exclude(origin=Memory.Origin.GLIMPSED)
    memories = list(heard.select_related("mind__character__persona", "provenance").order_by("pk"))
    corrected = [
        f"The corrected memory of this turn ({name_mind(memory.mind)})"
        for memory in memories
        if memory.provenance.revision > turn.revision
    ]
    return [*corrected, *list_for_memories(memories)]
