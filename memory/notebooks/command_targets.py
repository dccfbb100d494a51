"""Find which of a player's own turns a command refers to. No cache is read or filled."""

import regex
from django.db.models import Q, QuerySet

from memory.models import Memory
from memory.notebooks.commands import tells_something
from memory.notebooks.facts import KINDS_BY_WORD, find_facts
from memory.notebooks.storage import NoteSource, read_sources
from memory.recall.terms import find_keywords, find_terms, stem
from memory.scope import Scope
from turns.audience import EVERYONE

# How far back "that" can reach past small talk, and how many turns may be still unsorted.
LATEST_ROWS = 20
SUBJECT_WORDS = 12
# A match has more than this share of the subject's terms. If none does, this share is enough.
SHARED_TERMS = 0.5
# Too common to match on: "the old king" is not "the old harbor".
_WEAK_TERMS = frozenset(
    find_terms(
        """old new young big little small great good bad poor dear first last next whole real red
        blue green black white gold golden silver dark secret thing stuff business matter plan"""
    )
)


def get_own_words(command: Memory, scope: Scope) -> QuerySet[Memory]:
    """Return the mind's other memories of that player's words. In a group, only that group's."""
    own = scope.get_memories().filter(player=command.player_id, origin=Memory.Origin.WITNESSED)
    if scope.player_id is None and scope.audiences != (EVERYONE,):
        own = own.filter(thread=command.thread_id)
    return own.exclude(pk=command.pk)


def drop_name(text: str, name: str) -> str:
    """Take out the hearer's name, which a player may put anywhere just to address them."""
    parts = "|".join(map(regex.escape, find_keywords(name)))
    return regex.sub(rf"(?i)\b(?:{parts})\b(?!['’]s| (?:is|was|has))", "", text) if parts else text


def find_last_told(command: Memory, own: QuerySet[Memory], hearer: str = "") -> NoteSource | None:
    here = own.filter(thread__conversation=command.thread.conversation_id)
    latest = read_sources(here.order_by("-pk")[:LATEST_ROWS])
    return next((each for each in latest if tells_something(drop_name(each.text, hearer))), None)


def find_mentions(subject: str, own: QuerySet[Memory], hearer: str) -> set[int]:
    """Return the provenance ids of the memories that mention the subject."""
    words = (find_keywords(drop_name(subject, hearer)) or find_keywords(subject))[:SUBJECT_WORDS]
    if not words:
        return set()
    terms = set(map(stem, words))
    # Whoever says "my sister Anna" may have told of Anna without the word "sister".
    names = {term for word in subject.split() if word.istitle() for term in find_terms(word)}
    shared = {
        pk: terms.intersection(find_terms(text))
        for pk, text in own.filter(_may_mention(words)).values_list("provenance", "text")
    }
    enough = len(terms) * SHARED_TERMS
    found = {
        pk for pk, common in shared.items() if len(common) > enough or common & names - _WEAK_TERMS
    }
    if len(terms) == 1 and (kind := KINDS_BY_WORD.get(*terms)):
        found |= _find_facts_of_kind(kind, own)
    return found or {pk for pk, common in shared.items() if len(common - _WEAK_TERMS) >= enough}


def _may_mention(words: list[str]) -> Q:
    if not all(word.isascii() for word in words):
        return Q()  # SQLite ignores case only in ASCII.
    # A stem's last letter may be one that the word lacks, as with "happi" and "hope".
    roots = {stem(word).rstrip("eiy") for word in words}
    return Q(*(Q(text__icontains=root) for root in roots), _connector=Q.OR)


def _find_facts_of_kind(kind: str, own: QuerySet[Memory]) -> set[int]:
    noted = own.filter(Q(notes__topic=kind) | Q(notes__topic__startswith=f"{kind} "))
    latest = own.order_by("-pk").values_list("provenance", "text")[:LATEST_ROWS]
    return set(noted.values_list("provenance", flat=True)) | {
        pk for pk, text in latest if any(fact.topic.split()[0] == kind for fact in find_facts(text))
    }
