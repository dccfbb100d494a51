"""Build a thread's missing summaries, and retire those that are out of date."""

import time
from collections.abc import Collection
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memory import upkeep
from memory.models import Memory, Note, Summary, Thread
from memory.recent_history import count_positions, read_cited
from memory.summaries.blocks import TOP_LEVEL, Block, count_settled, list_blocks
from memory.summaries.text import summarize_roll_up, summarize_scene
from turns import provenance
from turns.database import in_batches
from turns.models import Provenance
from turns.provenance import COUNTS, Citation

# After this long the job goes to the back of the queue, so that a long backlog starves nobody.
TURN_SECONDS = 0.5

_CITATION = ("provenance", "provenance__revision")


def get_summaries(thread_id: int) -> QuerySet[Summary]:
    """Return the summaries that count. Where a block has two, the pinned one comes last."""
    return Summary.objects.filter(COUNTS, thread=thread_id).order_by("start", "level", "pinned")


def summarize_some(thread_id: int) -> bool:
    """Write some of the missing summaries, and say whether to run again."""
    thread = Thread.objects.select_related("mind").filter(pk=thread_id).first()
    if thread is None:
        return False
    built = set(get_summaries(thread_id).values_list("level", "start"))
    deadline = time.monotonic() + TURN_SECONDS
    for block in list_blocks(count_settled(count_positions(thread_id))):
        if block in built:
            continue
        if not block.children and _get_scene(thread, block).filter(unread=True).exists():
            return False  # The reading will ask again.
        if time.monotonic() > deadline or not _build(thread, block):
            return True
    return False


def follow_changes(provenance_ids: Collection[int]) -> None:
    """Retire the summaries that now leave something out, and queue their replacements."""
    threads = set()
    for batch in in_batches(provenance_ids):
        memories = Memory.objects.filter(provenance__in=batch, thread__conversation__isnull=False)
        for thread_id, adventure_id, position, provenance_id in memories.values_list(
            "thread", "mind__adventure", "position", "provenance"
        ):
            threads.add((adventure_id, thread_id))
            scene = get_summaries(thread_id).filter(level=1, start=Block.around(position).start)
            retire(scene.exclude(provenance__sources__cited=provenance_id))
        summaries = Summary.objects.filter(provenance__in=batch)
        threads.update(summaries.values_list("thread__mind__adventure", "thread"))
    for adventure_id, thread_id in sorted(threads):
        upkeep.summarize_soon(adventure_id, thread_id)


def resume(adventure_id: UUID, thread_id: int) -> None:
    """Queue summaries for a copied thread, which may end inside a scene or lack some."""
    length = count_positions(thread_id)
    retire(get_summaries(thread_id).filter(level=1, start__gte=Block.around(length).start))
    if count_settled(length):
        upkeep.summarize_soon(adventure_id, thread_id)


def retire(summaries: QuerySet[Summary]) -> None:
    if provenance_ids := list(summaries.values_list("provenance", flat=True)):
        provenance.set_forgotten(provenance_ids, True)


def _build(thread: Thread, block: Block) -> bool:
    """Write one summary. Return False if its sources changed meanwhile."""
    adventure_id = thread.mind.adventure_id
    if block.children:
        children = _read_children(thread, block)
        if len(children) < len(block.children):
            return False
        citations = set(children)
        claims = []
        wording = summarize_roll_up(adventure_id, list(children.values()))
    else:
        memories = read_cited(_get_scene(thread, block))
        citations = set(memories)
        notes = Note.objects.filter(COUNTS, memory__in=[memory.id for memory in memories.values()])
        claims = list(notes.exclude(kind="").select_related("provenance").order_by("pk"))
        told = [memory for memory in memories.values() if memory.text]
        wording = summarize_scene(adventure_id, told, claims)
    # A model's claim may have words from outside the scene.
    borrowed = {Citation(c.provenance_id, c.provenance.revision) for c in claims if c.by_model}

    with transaction.atomic():
        derived = provenance.derive(adventure_id, citations | borrowed)
        if derived is None or not _is_still_wanted(thread, block, citations):
            transaction.set_rollback(True)
            return False
        _delete_outdated(thread, block)
        Summary.objects.create(
            thread=thread, provenance=derived, level=block.level, start=block.start, **vars(wording)
        )
    return True


def _get_scene(thread: Thread, block: Block) -> QuerySet[Memory]:
    within = Memory.objects.filter(position__gte=block.start, position__lt=block.end)
    return within.filter(thread=thread, valid=True).order_by("position")


def _read_children(thread: Thread, block: Block) -> dict[Citation, str]:
    rows = get_summaries(thread.pk).filter(
        level=block.level - 1, start__gte=block.start, start__lt=block.end
    )
    by_start = {start: rest for start, *rest in rows.values_list("start", *_CITATION, "text")}
    return {Citation(pk, revision): text for pk, revision, text in by_start.values()}


def _is_still_wanted(thread: Thread, block: Block, citations: set[Citation]) -> bool:
    if get_summaries(thread.pk).filter(level=block.level, start=block.start).exists():
        return False
    if block.children:
        return True
    whole = set(_get_scene(thread, block).values_list(*_CITATION)) == citations
    return whole and block.end <= count_positions(thread.pk)


def _delete_outdated(thread: Thread, block: Block) -> None:
    """Delete the summaries that this block replaces and those built on them, unless pinned."""
    summaries = Summary.objects.filter(thread=thread).exclude(COUNTS)
    starts = {Block.around(block.start, level).start for level in range(block.level, TOP_LEVEL + 1)}
    outdated = [
        summary
        for summary in summaries.filter(level__gte=block.level, start__in=starts)
        if block.start < summary.block.end
    ]
    if outdated:
        rows = Provenance.objects.filter(pk__in=[summary.provenance_id for summary in outdated])
        rows.filter(summary__pinned=False).delete()
        # Having lost a source for good, a pinned summary must not come back by itself.
        rows.filter(summary__level__gt=block.level).update(forgotten=True)
