"""Find the memories whose facts a later turn has replaced, as "I moved" replaces "I live here"."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import BigIntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memory.models import Note, Thread
from memory.models.notes import ClaimKind
from memory.notebooks.selectors import FACTS, NOBODY
from memory.scope import Scope
from prose.words import split_words
from turns.prepared import prepared_rows
from turns.provenance import COUNTS

_STATES_A_FACT = Q(kind__in=(ClaimKind.FACT, ClaimKind.SECRET)) | Q(FACTS, kind="")


class _Fact(NamedTuple):
    memory_id: int
    text: str
    latest_memory: int | None
    latest_text: str | None


def find_replacements(
    scope: Scope, threads: Sequence[Thread], memory_ids: Collection[int]
) -> dict[int, set[int]]:
    """Return, for those of the memories that are past, the memories that hold what is true now."""
    whole = [thread.pk for thread in threads if thread.audience in scope.audiences]
    own_part = [thread.pk for thread in threads if thread.audience in scope.groups]
    found: dict[int, set[int]] = {}
    for fact in _read_facts(memory_ids, whole, own_part, scope.player_id or NOBODY):
        if fact.latest_memory and not _is_repeat(fact):
            found.setdefault(fact.memory_id, set()).add(fact.latest_memory)
    return found


def _is_repeat(fact: _Fact) -> bool:
    return split_words(fact.latest_text or "") == split_words(fact.text)


def _get_facts(
    memory_ids: Collection[int], whole: Collection[int], own_part: Collection[int], player_id: int
) -> QuerySet[Note]:
    whose = Coalesce("player", NOBODY, output_field=BigIntegerField())
    counting = Note.objects.filter(COUNTS).alias(whose=whose)
    later = counting.filter(
        Q(thread__in=whole) | Q(FACTS, thread__in=own_part, whose=player_id),
        topic=OuterRef("topic"),
        whose=OuterRef("whose"),
        memory__gt=OuterRef("memory"),
    ).order_by("-memory", "-pk")[:1]
    facts = counting.filter(_STATES_A_FACT, memory__in=memory_ids)
    # A quoted sentence's topic is a digest of its words, so a later line on it is only a repeat.
    repeats = Q(topic="") | Q(topic__startswith="said ") | Q(topic__startswith="asked ")
    return facts.exclude(repeats).annotate(
        latest_memory=Subquery(later.values("memory")), latest_text=Subquery(later.values("text"))
    )


_read_facts = prepared_rows(_Fact, _get_facts)
