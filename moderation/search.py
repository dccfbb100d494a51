"""Search memories and turns by text. Unlike recall, this returns every match, unranked."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time

import regex
from django.db import models
from django.db.models import Count, F, Max, Min, Q, QuerySet

from memory.models import Memory, Mind, Summary
from memory.recall.terms import COMMON_WORDS, stem
from moderation.inspection import Inspection
from personas.models import Rumor
from turns.models import Player, Turn

SEARCH_LENGTH = 200
MOST_WORDS = 8


class Validity(models.TextChoices):
    VALID = "valid"
    FORGOTTEN = "forgotten"
    HELD = "held"
    WITHDRAWN = "withdrawn"
    ANY = "any"


_VALIDITY: dict[str, Q] = {
    Validity.VALID: Q(valid=True),
    Validity.FORGOTTEN: Q(valid=False, provenance__forgotten=True),
    Validity.HELD: Q(valid=False, provenance__forgotten=False, provenance__held=True),
    Validity.WITHDRAWN: Q(valid=False, provenance__forgotten=False, provenance__held=False),
    Validity.ANY: Q(),
}


@dataclass(frozen=True)
class Knower:
    mind: Mind
    count: int
    # The first memory that matches, and the latest if that is another.
    memories: list[Memory]


def name_validity(memory: Memory) -> Validity:
    if memory.valid:
        return Validity.VALID
    if memory.provenance.forgotten:
        return Validity.FORGOTTEN
    return Validity.HELD if memory.provenance.held else Validity.WITHDRAWN


def match_origin(origin: str) -> Q:
    """What a character was told is the part of what it witnessed that a player said to it."""
    if origin != Memory.Origin.TOLD:
        return Q(origin=origin)
    spoken = Q(mode__in=[Turn.Mode.SAY, Turn.Mode.WHISPER], origin=Memory.Origin.WITNESSED)
    return spoken & Q(turn__character__mind=F("mind"))


def filter_timeline(
    inspection: Inspection,
    mind: Mind,
    *,
    search: str = "",
    origin: str = "",
    player: Player | None = None,
    min_importance: float | None = None,
    since: date | None = None,
    until: date | None = None,
    validity: str = Validity.VALID,
    pinned: bool = False,
    summary: Summary | None = None,
) -> QuerySet[Memory]:
    """Return a mind's memories, newest first. A `summary` keeps those that it spans."""
    conditions = [Q(mind=mind), _VALIDITY[validity]]
    if search:
        conditions.append(_match_memories(inspection, search))
    if origin:
        conditions.append(match_origin(origin))
    if player:
        theirs = Q(turn__player=player) | Q(rumor__player=player)
        conditions.append(theirs | Q(thread__audience=player.audience))
    if min_importance:
        conditions.append(Q(importance__gte=min_importance))
    if since:
        conditions.append(Q(at__gte=datetime.combine(since, time.min, UTC)))
    if until:
        conditions.append(Q(at__lte=datetime.combine(until, time.max, UTC)))
    if pinned:
        conditions.append(Q(pinned=True))
    if summary:
        span = (summary.start, summary.block.end - 1)
        conditions.append(Q(thread=summary.thread_id, position__range=span))
    return inspection.get_memories().filter(*conditions).order_by("-pk")


def find_knowers(inspection: Inspection, search: str) -> list[Knower]:
    """Return every mind with its matching memories, in the order in which they learned it."""
    minds = list(inspection.get_minds())
    matches = Memory.objects.filter(_match_memories(inspection, search), mind__in=minds, valid=True)
    spans = {
        mind_id: (count, sorted({first, last}))
        for mind_id, count, first, last in matches.values_list("mind").annotate(
            Count("pk"), Min("pk"), Max("pk")
        )
    }
    shown = inspection.get_memories().in_bulk([pk for _, ends in spans.values() for pk in ends])
    knowers = []
    for mind in minds:
        count, ends = spans.get(mind.pk, (0, []))
        knowers.append(Knower(mind, count, [shown[pk] for pk in ends if pk in shown]))
    return sorted(knowers, key=lambda each: (not each.count, [m.pk for m in each.memories]))


def filter_turns(
    inspection: Inspection, *, search: str = "", player: Player | None = None
) -> QuerySet[Turn]:
    """Return the active turns of every conversation, newest first."""
    turns = inspection.get_turns().filter(active=True).exclude(text="")
    if search:
        turns = turns.filter(_match_words(search, "text") | Q(speaker__iexact=search))
    if player:
        turns = turns.filter(player=player)
    return turns.order_by("-pk")


def _match_memories(inspection: Inspection, search: str) -> Q:
    # A retelling may have lost the very words, and is still the same news.
    retold = Rumor.objects.filter(
        _match_words(search, "first_hand__text"), adventure=inspection.adventure, hops__gt=0
    )
    retold = retold.filter(inspection.viewer.reads("first_hand__thread__audience"))
    matches = inspection.readable & (
        _match_words(search, "text") | Q(pk__in=retold.values("memory"))
    )
    # Otherwise a secret could be read out by guessing at it.
    return matches if inspection.with_secrets else matches & Q(secret=False)


def _match_words(search: str, field: str) -> Q:
    words = regex.findall(r"\w+", search.lower()) or [search]
    telling = [word for word in words if word not in COMMON_WORDS] or words
    return Q(*(_match_word(word, field) for word in telling[:MOST_WORDS]))


def _match_word(word: str, field: str) -> Q:
    if word.isascii():
        # A stem such as "marri" may end in a letter that the word hasn't got.
        root = stem(word)
        spellings = {root if word.startswith(root) else word}
    else:
        # SQLite ignores the case of ASCII letters only.
        spellings = {word, word.capitalize(), word.upper()}
    return Q(*((f"{field}__icontains", each) for each in sorted(spellings)), _connector=Q.OR)
