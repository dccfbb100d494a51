"""Fill a prompt's `Memories:` section with pinned memories, fresh rumors and recall hits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from inference.budget import take_what_fits
from inference.prompts import Item, Section
from memory.gists import excerpt
from memory.models import Memory, Thread
from memory.recall.search import Cue, Hit, recall
from memory.recall.terms import find_terms
from memory.recent_history import MemoryRow, read_memories
from memory.scope import Scope
from prose.quoting import quote
from turns.audience import EVERYONE
from turns.models import Conversation

FEWEST_CANDIDATES = 8
MOST_CANDIDATES = 60
TYPICAL_TOKENS = 30
# The most important few of the latest rumors are in every prompt.
FRESH_RUMORS = 2
RECENT_RUMORS = 8
# The score of a keyword that no other memory has.
RARE_WORD_SCORE = 1.0
CLOSE_SCORE = 2.0
FAINTEST_SCORE = 0.5
# More than this share of an action's keywords makes a subject of its own.
SUBJECT_SHARE = 0.3
# No one memory may take more of the room than this, unless it is this short anyway.
LARGEST_SHARE = 0.4
NEVER_SHORTENED_TOKENS = 60


def fill_memories(
    section: Section,
    scope: Scope,
    cue: Cue,
    threads: Sequence[Thread],
    *,
    before: Mapping[int, int],
    tokens: int,
    loose_part: float = 1,
    best_first: bool = False,
) -> None:
    """Fill a section with pinned memories and then recalled ones, less those in the prompt.

    Those that are only loosely related get no more than `loose_part` of the room.
    They stand in the order that they happened, unless `best_first`.
    """
    limit = min(MOST_CANDIDATES, max(FEWEST_CANDIDATES, tokens // TYPICAL_TOKENS))
    reasons = {
        memory: "pinned"
        for memory in _read_pinned(scope, threads)
        if memory.position < before.get(memory.thread_id, memory.position + 1)
    }
    # What a character has just heard is on its mind, whatever the talk is about.
    reasons |= dict.fromkeys(_read_fresh_rumors(scope, threads), "just heard")
    hits = recall(scope, cue, limit=limit, threads=threads, before=before, for_prompt=True)
    loose = _find_loose(hits, cue) - reasons.keys()
    for hit in hits:
        reasons.setdefault(hit.memory, hit.why)

    story_audiences = {
        thread.pk: thread.audience
        for thread in threads
        if thread.conversation and thread.conversation.kind == Conversation.Kind.STORY
    }
    longest = max(NEVER_SHORTENED_TOKENS, int(tokens * LARGEST_SHARE))
    subject = " ".join([cue.text, cue.place, *cue.people])
    offered = {}
    for memory, why in reasons.items():
        when = _say_when(memory, story_audiences.get(memory.thread_id))
        words = quote(memory.quote(excerpt(memory.text, subject, longest)).removeprefix("> "))
        # Gossip travels by turns, so the clock's time says nothing about a rumor.
        text = f"- {words}" if memory.origin == Memory.Origin.RUMOR else f"- ({when}) {words}"
        item = Item(text, when.capitalize(), why, memory.id, secret=memory.secret)
        offered[item] = memory
    marginal = [item for item, memory in offered.items() if memory in loose]
    _, spare = take_what_fits(marginal, int(tokens * loose_part))
    kept, _ = take_what_fits((item for item in offered if item not in spare), tokens)
    left = [item for item in offered if item not in kept]
    in_order = sorted(kept, key=lambda item: (offered[item].at, offered[item].id))
    section.items = kept if best_first else in_order
    section.dropped = [replace(item, why=f"no room ({item.why})") for item in left]


def _find_loose(hits: Sequence[Hit], cue: Cue) -> set[MemoryRow]:
    """Return the memories that the action matches neither best nor closely, such as the scene's.

    An action may ask about two things at once, so the best match for the second is close too.
    """
    matches = {h.memory: h.parts.get("keywords", 0) + h.parts.get("meaning", 0) for h in hits}
    enough = min(CLOSE_SCORE, max([*matches.values(), FAINTEST_SCORE]))
    unmatched, loose = set(cue.keywords), set()
    for memory in sorted(matches, key=matches.__getitem__, reverse=True):
        new_words = unmatched.intersection(find_terms(memory.line))
        unmatched -= new_words
        is_new_subject = len(new_words) > SUBJECT_SHARE * len(cue.keywords)
        if matches[memory] < (min(enough, RARE_WORD_SCORE) if is_new_subject else enough):
            loose.add(memory)
    return loose


def _read_pinned(scope: Scope, threads: Sequence[Thread]) -> list[MemoryRow]:
    if not (ids := [thread.pk for thread in threads if thread.may_have_pinned]):
        return []
    pinned = scope.get_memories().filter(thread__in=ids, pinned=True)
    return read_memories(pinned.order_by("-pk")[:MOST_CANDIDATES])


def _read_fresh_rumors(scope: Scope, threads: Sequence[Thread]) -> list[MemoryRow]:
    if not (ids := [thread.pk for thread in threads if thread.conversation_id is None]):
        return []
    rumors = scope.get_memories().filter(thread__in=ids, origin=Memory.Origin.RUMOR)
    latest = rumors.order_by("-pk").values_list("importance", *MemoryRow._fields)
    return [MemoryRow(*row[1:]) for row in nlargest(FRESH_RUMORS, latest[:RECENT_RUMORS])]


def _say_when(memory: MemoryRow, story_audience: str | None) -> str:
    """A story has no calendar, so its time is told in turns. Whispers aren't counted among them."""
    if story_audience is None:
        return f"{memory.at:%Y-%m-%d %H:%M}"
    return f"turn {memory.position}" if story_audience == EVERYONE else "whispered"
