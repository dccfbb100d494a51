"""List a thread's summaries for the journal, from the top of the tree down to its turns."""

from dataclasses import dataclass, field

from django.db.models import QuerySet

from memory.gists import GIST_TOKENS, condense
from memory.models import Memory, Summary, Thread
from memory.recent_history import MemoryRow, count_positions
from memory.summaries.blocks import Block, find_roots
from memory.summaries.tree import get_summaries
from prose.words import split_words

# A gist with fewer words, such as "Name.", tells a reader nothing.
FEWEST_GIST_WORDS = 6


@dataclass
class Entry:
    block: Block
    # None until upkeep has written it.
    summary: Summary | None = None
    # Pinned summaries whose turns have since changed. They wait for a person to keep or discard.
    outdated: list[Summary] = field(default_factory=list)


def list_entries(thread: Thread, within: Block | None = None) -> list[Entry]:
    """Return the children of a block, or else the top of the tree with the scene in progress."""
    if within:
        blocks = within.children
    else:
        length = count_positions(thread.pk)
        blocks = [*find_roots(length), Block.around(length)]
        blocks = [block for block in blocks if block.start < length]
    entries = {block: Entry(block) for block in blocks}
    for summary in get_summaries(thread.pk).filter(start__in=[block.start for block in blocks]):
        if summary.block in entries:
            entries[summary.block].summary = summary
    for summary in get_outdated(thread):
        if summary.block in entries:
            entries[summary.block].outdated.append(summary)
    return list(entries.values())


def get_outdated(thread: Thread) -> QuerySet[Summary]:
    return thread.summaries.filter(pinned=True).exclude(
        pk__in=get_summaries(thread.pk).values("pk")
    )


def list_scene(thread: Thread, scene: Block) -> list[Memory]:
    """Return a scene's memories, with the gists that a model wrote where it has."""
    within = thread.memories.filter(position__gte=scene.start, position__lt=scene.end, valid=True)
    memories = list(within.exclude(text="").select_related("turn").order_by("position"))
    if summary := get_summaries(thread.pk).filter(level=1, start=scene.start).last():
        for memory in memories:
            memory.gist = summary.gists.get(str(memory.position), memory.gist)
    return memories


def phrase_row(memory: Memory) -> str:
    """Return a memory as a row of the timeline: who spoke, and the gist of it."""
    is_stub = len(split_words(memory.gist)) < FEWEST_GIST_WORDS
    row = MemoryRow(*(getattr(memory, name) for name in MemoryRow._fields))
    words = condense(memory.text, GIST_TOKENS) if is_stub else memory.gist
    return row._replace(text=words).line.removeprefix("> ")
