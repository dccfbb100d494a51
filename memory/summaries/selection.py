"""Pick the summaries for a prompt: chapters for the distant past, scenes for the recent past."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from inference.prompts import BREAK_TOKENS, Item
from memory.gists import pick_passages
from memory.models import Memory, Summary
from memory.recent_history import MemoryRow, read_memories
from memory.summaries.blocks import Block, find_cover
from memory.summaries.text import SCENE_TOKENS, condense_evenly
from memory.summaries.tree import get_summaries
from prose.quoting import quote

# These two bound the work when upkeep is far behind.
MOST_BLOCKS = 48
MOST_RAW_TURNS = 120
# Below this a stretch is joined with its neighbour rather than cut to a fragment.
SHORTEST_TOKENS = 30
PINNED_WEIGHT = 6.0


class Stretch(NamedTuple):
    start: int
    end: int
    text: str
    why: str
    pinned: bool = False


def select_summaries(
    thread_id: int,
    end: int,
    tokens: int,
    *,
    recent: Sequence[MemoryRow] = (),
    may_have_pinned: bool = True,
    reserved: Mapping[Block, Item] | None = None,
) -> list[Item]:
    """Tell a thread from its start up to position `end`.

    `recent` is the end of the thread, oldest first, if that has just been read.
    The `reserved` summaries have room of their own, and stand in for the turns that they cover.
    """
    reserved = reserved or {}
    if end <= 0 or tokens <= BREAK_TOKENS:
        return [reserved[block] for block in sorted(reserved, key=lambda block: block.start)]
    pinned = _list_pinned(thread_id) if may_have_pinned else []
    untold = [
        stretch
        for stretch in _read_stretches(thread_id, end, pinned, recent)
        if not any(block.start <= stretch.start and stretch.end <= block.end for block in reserved)
    ]
    stretches = merge_to_fit(untold, tokens)
    texts = condense_evenly(
        [quote(stretch.text) for stretch in stretches],
        tokens,
        [PINNED_WEIGHT if stretch.pinned else 1 for stretch in stretches],
    )
    items = [(block.start, item) for block, item in reserved.items()] + [
        (stretch.start, Item(text, label_turns(stretch.start, stretch.end), stretch.why))
        for stretch, text in zip(stretches, texts, strict=True)
        if text
    ]
    return [item for _, item in sorted(items, key=lambda pair: pair[0])]


def label_turns(start: int, end: int) -> str:
    return f"Turns {start}–{end - 1}"


def merge_to_fit(stretches: Sequence[Stretch], tokens: int) -> list[Stretch]:
    """Merge neighbours, the empty and then the shortest first, until each has enough room."""
    joined = list(stretches)

    def rate_pair(index: int) -> tuple[bool, bool, int]:
        first, second = joined[index : index + 2]
        return (
            bool(first.text and second.text),
            first.pinned or second.pinned,
            second.end - first.start,
        )

    while len(joined) > 1:
        index = min(range(len(joined) - 1), key=rate_pair)
        first, second = joined[index : index + 2]
        if first.text and second.text and len(joined) * SHORTEST_TOKENS <= tokens:
            break
        text = f"{first.text} {second.text}".strip()
        pinned = first.pinned or second.pinned
        joined[index : index + 2] = [
            Stretch(first.start, second.end, text, "joined to fit", pinned)
        ]
    return joined


def _read_stretches(
    thread_id: int, end: int, pinned: list[Block], recent: Sequence[MemoryRow]
) -> list[Stretch]:
    last_scene = Block.around(end)
    blocks, found = _find_summaries(thread_id, find_cover(end), pinned, also=last_scene)
    gaps = [range(block.start, block.end) for block in blocks if block not in found]
    tail = range(last_scene.start, end)
    gists = _read_gists(thread_id, gaps, tail, recent)
    if scene := found.get(last_scene):
        gists |= {int(position): gist for position, gist in scene.gists.items()}

    def tell(span: range, why: str) -> Stretch:
        lines = [gists[position] for position in sorted(gists) if position in span]
        return Stretch(span.start, span.stop, pick_passages(lines, SCENE_TOKENS * 2), why)

    stretches = [
        Stretch(block.start, block.end, summary.text, block.title, summary.pinned)
        if (summary := found.get(block))
        else tell(range(block.start, block.end), "from the turns, until upkeep catches up")
        for block in blocks
    ]
    return [*stretches, tell(tail, "gists")] if tail else stretches


def _find_summaries(
    thread_id: int, blocks: list[Block], pinned: list[Block], *, also: Block
) -> tuple[list[Block], dict[Block, Summary]]:
    """Replace each block that has no summary, or has a pinned one inside it, by its children."""
    found: dict[Block, Summary] = {}
    unread = [*blocks, also]
    while unread:
        rows = get_summaries(thread_id).filter(start__in={block.start for block in unread})
        found |= {summary.block: summary for summary in rows}
        opened = [
            block
            for block in blocks
            if block.children
            and block not in pinned
            and (block not in found or any(map(block.contains, pinned)))
        ]
        unread = [child for block in opened for child in block.children]
        if len(blocks) + len(unread) - len(opened) > MOST_BLOCKS:
            break
        blocks = sorted({*blocks, *unread} - set(opened), key=lambda block: block.start)
    return blocks, found


def _read_gists(
    thread_id: int, gaps: Sequence[range], tail: range, recent: Sequence[MemoryRow]
) -> dict[int, str]:
    """Return gists by position: all of the tail's, and from each gap an even sample."""
    turns_each = max(2, MOST_RAW_TURNS // max(1, len(gaps)))
    positions = [*tail, *(each for gap in gaps for each in gap[:: -(-len(gap) // turns_each)])]
    found = [memory for memory in recent if memory.position in positions]
    if older := [each for each in positions if not recent or each < recent[0].position]:
        memories = Memory.objects.filter(thread=thread_id, valid=True, position__in=older)
        found += read_memories(memories)
    return {memory.position: memory.short_line for memory in found}


def _list_pinned(thread_id: int) -> list[Block]:
    pinned = get_summaries(thread_id).filter(pinned=True).order_by()
    return list(map(Block._make, pinned.values_list("level", "start")))
