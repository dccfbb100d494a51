"""Reserve room in a prompt for the summaries that a person corrected or pinned."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from inference.prompts import BREAK_TOKENS, Item
from memory.gists import condense
from memory.models import Summary, Thread
from memory.summaries.blocks import Block
from memory.summaries.selection import SHORTEST_TOKENS, label_turns
from prose.quoting import quote
from turns.provenance import COUNTS


@dataclass
class PinnedSummaries:
    by_thread: dict[int, dict[Block, Item]] = field(default_factory=lambda: defaultdict(dict))
    # Those that got no room, each with the reason.
    dropped: list[Item] = field(default_factory=list)
    tokens: int = 0


def reserve_pinned(threads: Sequence[Thread], room: int) -> PinnedSummaries:
    """Take pinned summaries, the latest turns first. The first that doesn't fit is shortened."""
    pinned = PinnedSummaries()
    if not (ids := [thread.pk for thread in threads if thread.may_have_pinned_summary]):
        return pinned
    summaries = Summary.objects.filter(COUNTS, thread__in=ids, pinned=True).exclude(text="")
    for summary in summaries.order_by("-start", "level", "pk"):
        block, left = summary.block, room - pinned.tokens
        item = Item(
            quote(summary.text), label_turns(block.start, block.end), f"{block.title}, pinned"
        )
        if item.tokens > left >= SHORTEST_TOKENS:
            text = condense(item.text, left - BREAK_TOKENS)
            item = replace(item, text=text, why=f"{item.why}, shortened to fit")
        if item.tokens > left:
            pinned.dropped.append(replace(item, why=f"no room of its own ({item.why})"))
        else:
            pinned.by_thread[summary.thread_id][block] = item
            pinned.tokens += item.tokens
    return pinned
