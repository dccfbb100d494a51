"""Find which of a player's own words a request refers to. Nothing here writes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Coalesce

from memory.claims.by_classifier import SURE_OF_TOPIC
from memory.classifier.labels import TELLING, Label, Sentence, get_encoder, label_post
from memory.models import ClaimKind, Memory, Note
from memory.recent_history import is_prose
from memory.requests.parsing import SURELY_TELLS, keep_telling
from memory.requests.subjects import SHORTEST_STEM, Subject, choose_mentions
from memory.scope import Scope
from turns.audience import EVERYONE
from turns.database import in_batches
from turns.models import Turn

# How many of the player's turns "that" can reach back, past chatter.
REACHED_TURNS = 5
# A subject is looked for by its words in all turns, and by its meaning in the latest of these.
COMPARED_TURNS = 24
COMPARED_FACTS = 40
# A stem may end in letters that its word lacks, as "happi" does.
_STEM_ENDINGS = "eiy"


class Told(NamedTuple):
    """A turn of the player's, as a mind holds it at first hand or as a rumor."""

    turn_id: int
    mode: str
    text: str

    def list_telling(self) -> list[Sentence]:
        prose = is_prose(self.mode, "")
        return keep_telling(label_post(self.text, is_prose=prose, looking_for=TELLING))


def get_own_words(turn: Turn, scopes: Iterable[Scope]) -> QuerySet[Memory]:
    """Return what these minds hold of that player's other turns. In a group, only that group's."""
    parts = []
    for scope in scopes:
        is_group = scope.player_id is None and scope.audiences != (EVERYONE,)
        memories = scope.get_memories()
        parts.append(memories.filter(thread__audience=turn.audience) if is_group else memories)
    return keep_words_of(turn.player_id, reduce(or_, parts)).exclude(turn=turn.pk)


def keep_words_of(player_id: int | None, memories: QuerySet[Memory]) -> QuerySet[Memory]:
    """Keep the player's own turns, and the rumors of them."""
    heard = Q(player=player_id, origin=Memory.Origin.WITNESSED)
    return memories.filter(heard | Q(rumor__first_hand__player=player_id))


def list_latest(own: QuerySet[Memory], count: int = REACHED_TURNS) -> list[Told]:
    """Return the newest turns that were heard at first hand, newest first."""
    rows = own.filter(turn__isnull=False).values_list("turn", "mode", "text")
    return [Told(*row) for row in rows.distinct().order_by("-turn")[:count]]


def find_last_told(latest: Sequence[Told]) -> Told | None:
    return next((turn for turn in latest if turn.list_telling()), None)


def find_mentions(
    request: Sentence, own: QuerySet[Memory], names: Collection[str], *, by_meaning: bool = True
) -> set[str]:
    """Return the texts among `own` that tell of what the request names."""
    subject = Subject.of_request(request.text, names)
    worded = set(own.filter(_may_mention(subject)).values_list("text", flat=True))
    topic = next((t for t, chance in request.topics.items() if chance >= SURE_OF_TOPIC), "")
    if topic and (found := _find_topic(topic, own)):
        # An everyday word such as "name" is in many a text that is about something else.
        return found | choose_mentions(subject, worded if subject.is_distinctive else (), {})
    passages = _list_passages(own) if by_meaning and get_encoder() else {}
    return choose_mentions(subject, worded, passages)


def list_copies(texts: Collection[str], own: QuerySet[Memory]) -> list[tuple[int, int]]:
    """Return the mind and provenance of each memory with such a text, or of the same turn."""
    dated = own.annotate(told_in=Coalesce("turn", "rumor__first_hand__turn"))
    turn_ids = {
        turn_id
        for batch in in_batches(texts)
        for turn_id in dated.filter(text__in=batch).values_list("told_in", flat=True)
    }
    return [
        row
        for batch in in_batches(turn_ids)
        for row in dated.filter(told_in__in=batch).values_list("mind", "provenance")
    ]


def _may_mention(subject: Subject) -> Q:
    roots = {term[:SHORTEST_STEM].rstrip(_STEM_ENDINGS) for term in subject.words}
    if not all(root.isascii() or root.upper() == root for root in roots):
        return Q()  # SQLite ignores case only in ASCII.
    return reduce(or_, (Q(text__icontains=root) for root in roots), Q(pk__in=[]))


def _find_topic(topic: str, own: QuerySet[Memory]) -> set[str]:
    found = set(own.filter(notes__topic=topic).values_list("text", flat=True))
    for turn in list_latest(own.filter(unread=True), COMPARED_TURNS):
        facts = (
            s for s in turn.list_telling() if s.chance(Label.FACT, Label.REMEMBER) >= SURELY_TELLS
        )
        if any(fact.topics[topic] >= SURE_OF_TOPIC for fact in facts):
            found.add(turn.text)
    return found


def _list_passages(own: QuerySet[Memory]) -> dict[str, list[Sentence]]:
    """Return by their memory's text the sentences in which the player told something."""
    passages = defaultdict(list)
    for turn in list_latest(own, COMPARED_TURNS):
        passages[turn.text] = keep_telling(turn.list_telling(), SURELY_TELLS)
    lasting = Note.objects.filter(
        memory__in=own.values("pk"), kind__in=(ClaimKind.FACT, ClaimKind.SECRET)
    )
    rows = lasting.values("memory__text", "words").annotate(newest=Max("pk")).order_by("-newest")
    for text, words in rows.values_list("memory__text", "words")[:COMPARED_FACTS]:
        if all(words not in each.text for each in passages[text]):
            passages[text].append(Sentence(words, is_action=False))
    return {text: sentences for text, sentences in passages.items() if sentences}
