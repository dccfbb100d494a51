"""Mark in a prompt what the character doubts, and whose names it keeps to itself."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet

from inference.prompts import Item, Section
from memory.gists import condense
from memory.models import Memory, Note
from memory.prompt_context import LoadedHistory
from personas.beliefs.holdings import Held, Minds, read_held
from personas.beliefs.weighing import Stance
from prose.messages import gettext_noop
from prose.quoting import quote, quote_name
from turns.prepared import prepared

EXCERPT_TOKENS = 30
MOST_DOUBTS = 4
# From here on, less half of its trust in the player, a character won't say who told it a thing.
SECRETIVE = 0.75

_MARKS = {
    Stance.DOUBTED: "you doubt this",
    Stance.DISBELIEVED: "you don't believe this",
    Stance.OUTDATED: "this has since changed",
}


def keeps_sources_quiet(discretion: float, trust: float) -> bool:
    return discretion - trust / 2 >= SECRETIVE


def mark_beliefs(
    reading: LoadedHistory,
    known: Sequence[Section],
    recent: Section,
    *,
    distrusts: bool,
    is_secretive: bool,
    spare_tokens: int,
) -> Section:
    """Mark the items of `known`, and return a section of doubts about the `recent` story.

    That story is left as it is, because it may be cached. Items that no longer fit are dropped.
    """
    doubts = Section(
        "doubts", gettext_noop("Doubts"), heading="What you make of what you were told:"
    )
    has_heard = any(thread.conversation_id is None for thread in reading.threads)
    if not (has_heard or distrusts or _list_denials([thread.pk for thread in reading.threads])):
        return doubts
    ids = {item.memory_id or 0 for section in (*known, recent) for item in section.items}
    held = read_held(Memory.objects.filter(pk__in=ids, mind=reading.scope.mind_id))
    audiences = reading.scope.audiences
    minds = Minds.around(held := [e for e in held if e.audience in audiences], audiences)
    stances: dict[int | None, dict[Held, Stance]] = defaultdict(dict)
    for each in held:
        stances[each.memory.pk][each] = minds.judge(each, audiences).stance

    budget = max(0, spare_tokens) + sum(section.tokens for section in known)
    for section in known:
        section.items = [
            _mark(item, stances[item.memory_id], is_secretive) for item in section.items
        ]
    doubts.items = [
        Item(f"- {_excerpt(each)} ({_MARKS[stance]})", "Doubt", stance, secret=each.note.secret)
        for item in recent.items
        for each, stance in stances[item.memory_id].items()
        if stance in (Stance.DOUBTED, Stance.DISBELIEVED)
    ][-MOST_DOUBTS:]
    for section in (*known, doubts):
        while section.items and sum(each.tokens for each in (*known, doubts)) > budget:
            section.dropped.append(replace(section.items.pop(0), why="no room"))
    return doubts


def _mark(item: Item, stances: dict[Held, Stance], is_secretive: bool) -> Item:
    # A notebook line is one claim of its memory.
    stances = {h: s for h, s in stances.items() if quote(h.note.text) in item.text} or stances
    text = item.text
    for each in stances:
        if is_secretive and each.origin == Memory.Origin.RUMOR:
            source = f"Hearsay from {quote_name(each.memory.speaker)},"
            text = text.replace(source, "Hearsay from someone whom you won't name,", 1)
    # Recall marks a witnessed fact as past by itself.
    marked = {
        each: _MARKS[stance]
        for each, stance in stances.items()
        if stance in _MARKS and not (stance == Stance.OUTDATED and each.memory.turn_id)
    }
    is_whole = len(stances) == 1
    marks = [mark if is_whole else f"{mark}: {_excerpt(each)}" for each, mark in marked.items()]
    return replace(item, text=f"{text} ({'; '.join(marks[:MOST_DOUBTS])})" if marks else text)


def _excerpt(held: Held) -> str:
    return quote(condense(held.note.text, EXCERPT_TOKENS))


@prepared
def _list_denials(thread_ids: list[int]) -> QuerySet[Note]:
    return Note.objects.filter(thread__in=thread_ids, against=True)[:1]
