"""The `Memories:` of a prompt: what a mind recalls for this moment, in the order it happened."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from django.db.models import QuerySet

from inference.budget import take_what_fits
from inference.prompts import Item, Section
from memory.models import Memory, Thread
from memory.recall.search import Cue, recall
from memory.recent import Recollection, prepared_memories
from memory.salience import excerpt
from memory.scope import Scope
from turns.models import Conversation

FEWEST_CANDIDATES = 8
MOST_CANDIDATES = 60
TYPICAL_TOKENS = 30
FRESH_RUMORS = 2
# No one memory may take more of the room than this, unless it is this short anyway.
LARGEST_SHARE = 0.4
NEVER_SHORTENED_TOKENS = 60


def fill_reminders(
    section: Section,
    scope: Scope,
    cue: Cue,
    threads: Sequence[Thread],
    *,
    before: Mapping[int, int],
    tokens: int,
) -> None:
    """Fill a section with pinned memories and then recalled ones, less those in the prompt."""
    limit = min(MOST_CANDIDATES, max(FEWEST_CANDIDATES, tokens // TYPICAL_TOKENS))
    reasons = {
        memory: "pinned"
        for memory in _read_pinned(scope, [thread.pk for thread in threads])
        if memory.position < before.get(memory.thread_id, memory.position + 1)
    }
    # What a character has just heard is on its mind, whatever the talk is about.
    outside = [thread.pk for thread in threads if thread.conversation_id is None]
    reasons |= dict.fromkeys(_read_fresh_rumors(scope, outside), "just heard")
    for hit in recall(scope, cue, limit=limit, threads=threads, before=before, for_prompt=True):
        reasons.setdefault(hit.memory, hit.why)

    in_story = {
        thread.pk
        for thread in threads
        if thread.conversation and thread.conversation.kind == Conversation.Kind.STORY
    }
    longest = max(NEVER_SHORTENED_TOKENS, int(tokens * LARGEST_SHARE))
    subject = " ".join([cue.text, cue.place, *cue.people])
    offered = {}
    for memory, why in reasons.items():
        when = _say_when(memory, in_story=memory.thread_id in in_story)
        words = " ".join(excerpt(memory.line.removeprefix("> "), subject, longest).split())
        item = Item(f"- ({when}) {words}", when.capitalize(), why, memory.id, secret=memory.secret)
        offered[item] = memory
    kept, left = take_what_fits(offered, tokens)
    section.items = sorted(kept, key=lambda item: (offered[item].at, offered[item].id))
    section.dropped = [replace(item, why=f"no room ({item.why})") for item in left]


@prepared_memories
def _read_pinned(scope: Scope, thread_ids: list[int]) -> QuerySet[Memory]:
    pinned = scope.get_memories().filter(thread__in=thread_ids, pinned=True)
    return pinned.order_by("-pk")[:MOST_CANDIDATES]


@prepared_memories
def _read_fresh_rumors(scope: Scope, thread_ids: list[int]) -> QuerySet[Memory]:
    rumors = scope.get_memories().filter(thread__in=thread_ids, origin=Memory.Origin.RUMOR)
    return rumors.order_by("-pk")[:FRESH_RUMORS]


def _say_when(memory: Recollection, *, in_story: bool) -> str:
    """A story has no calendar, so its time is told in turns."""
    return f"turn {memory.position}" if in_story else f"{memory.at:%Y-%m-%d %H:%M}"
