"""Fill a prompt's `Memories:` section with pinned memories, fresh rumors and recall hits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from heapq import nlargest

from inference.budget import take_what_fits
from inference.prompts import Item, Section
from memory.ages import Ages
from memory.gists import excerpt
from memory.models import Memory, Thread
from memory.recall.search import Cue, Hit, recall
from memory.recall.terms import find_terms
from memory.recent_history import MemoryRow, read_memories
from memory.scope import Scope
from prose.dates import replace_relative_dates
from prose.quoting import quote
from turns.audience import EVERYONE
from turns.models import Conversation, Turn
from turns.time_zones import convert_time

FEWEST_CANDIDATES = 8
MOST_CANDIDATES = 60
TYPICAL_TOKENS = 30
# The most important few of the latest rumors are in every prompt.
FRESH_RUMORS = 2
RECENT_RUMORS = 8
# The score of a keyword that no other memory has.
RARE_WORD_SCORE = 1.0
MATCH_PARTS = ("keywords", "meaning", "date", "update")
CLOSE_SCORE = 2.0
FAINTEST_SCORE = 0.5
# More than this share of an action's keywords makes a subject of its own.
SUBJECT_SHARE = 0.3
# No one memory may take more of the room than this, unless it is this short anyway.
LARGEST_SHARE = 0.4
NEVER_SHORTENED_TOKENS = 60
PAST_MARK = " (past: this has since changed)"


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
    ages: Ages | None = None,
) -> None:
    """Fill a section with pinned memories and then recalled ones, less those in the prompt.

    Those that are only loosely related get no more than `loose_part` of the room.
    They stand in the order that they happened, unless `best_first`. With `ages`, each says how
    long ago that was.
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
    past = {hit.memory.id for hit in hits if hit.past}
    longest = max(NEVER_SHORTENED_TOKENS, int(tokens * LARGEST_SHARE))
    subject = " ".join([cue.text, cue.place, *cue.people])
    offered = {}
    for memory, why in reasons.items():
        when = _say_when(memory, story_audiences.get(memory.thread_id), ages)
        told = excerpt(memory.text, subject, longest)
        if ages and ages.now and memory.turn_id:
            told = replace_relative_dates(told, convert_time(memory.at, ages.now.tzinfo))
        words = quote(memory.quote(told).removeprefix("> "))
        # Gossip travels by turns, so the clock's time says nothing about a rumor.
        text = f"- {words}" if memory.origin == Memory.Origin.RUMOR else f"- ({when}) {words}"
        text += PAST_MARK * (memory.id in past)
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
    matches = {hit.memory: sum(hit.parts.get(part, 0) for part in MATCH_PARTS) for hit in hits}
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


def _say_when(memory: MemoryRow, story_audience: str | None, ages: Ages | None) -> str:
    """On story time there is no calendar, so time is told in turns. Whispers aren't among them."""
    age = ages.describe(memory.at, memory.thread_id, memory.position) if ages else ""
    is_whisper = story_audience not in (None, EVERYONE)
    if ages and ages.now:
        at = convert_time(memory.at, ages.now.tzinfo)
        return f"{'whispered ' * is_whisper}{at:%Y-%m-%d %H:%M}, {age}"
    if story_audience is not None:
        return "whispered" if is_whisper else age or f"turn {memory.position}"
    if memory.mode == Turn.Mode.OBSERVED or not ages:
        # A game dates what it reports by its own calendar.
        return ", ".join(filter(None, [f"{memory.at:%Y-%m-%d %H:%M}", age]))
    return age or ("in another talk" if memory.turn_id else "earlier")
