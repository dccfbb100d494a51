"""Find the memories whose facts a later turn has replaced, as "I moved" replaces "I live here"."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import BigIntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from memory.models import Note, Thread
from memory.models.notes import ClaimKind
from memory.notebooks.selectors import FACTS, NOBODY
from memory.scope import Scope
from turns.prepared import prepared_rows
from turns.provenance import COUNTS

# Such a topic is a digest of the words, so a later line on it only says the same again.
REPEAT_PREFIXES = ("said ", "claim ", "asked ")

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
        if fact.latest_memory and fact.latest_text != fact.text:
            found.setdefault(fact.memory_id, set()).add(fact.latest_memory)
    return found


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
    repeats = (Q(topic__startswith=prefix) for prefix in REPEAT_PREFIXES)
    return facts.exclude(Q(*repeats, topic="", _connector=Q.OR)).annotate(
        latest_memory=Subquery(later.values("memory")), latest_text=Subquery(later.values("text"))
    )


_read_facts = prepared_rows(_Fact, _get_facts)
