"""Trace a memory back to its sources, and a rumor on to everyone who heard it."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.db.models import Count, OuterRef, QuerySet, Subquery

from memory.models import Memory
from moderation.inspection import Inspection
from personas.models import Rumor
from turns.models import Source, Turn


@dataclass
class Retelling:
    """One mind's version of a piece of news, and those of the minds that it told."""

    memory: Memory
    told: list["Retelling"] = field(default_factory=list)


def get_rumor_sources(inspection: Inspection) -> QuerySet[Memory]:
    """Return the first-hand memories that were passed on, newest first, each with `hearers`."""
    heard = Rumor.objects.filter(adventure=inspection.adventure, hops__gt=0)
    still_held = Rumor.objects.filter(first_hand=OuterRef("pk"), hops__gt=0, memory__valid=True)
    hearers = still_held.values("first_hand").annotate(count=Count("pk")).values("count")
    sources = inspection.get_memories().filter(pk__in=heard.values("first_hand"))
    return sources.annotate(hearers=Subquery(hearers)).order_by("-pk")


def trace_rumor(inspection: Inspection, memory: Memory) -> list[Retelling]:
    """Return the news that a memory holds as a tree for each witness, or none if it never spread.

    Retellings that no longer count are kept, so that one can see what a change has done.
    """
    if not hasattr(memory, "rumor"):
        return []
    rumors = Rumor.objects.filter(adventure=inspection.adventure)
    first_hands = rumors.filter(seed=memory.rumor.seed).values("first_hand")
    held = rumors.filter(first_hand__in=first_hands).values("memory")
    memories = inspection.get_memories().filter(pk__in=held).order_by("pk")
    nodes = {each.provenance_id: Retelling(each) for each in memories}
    citations = Source.objects.filter(derived__in=nodes, cited__in=nodes, echo=False)
    tellers = dict(citations.values_list("derived", "cited"))
    told = defaultdict(list)
    for provenance_id, node in nodes.items():
        told[tellers.get(provenance_id)].append(node)
    for provenance_id, node in nodes.items():
        node.told = told[provenance_id]
    return told[None] if any(root.told for root in told[None]) else []


def get_sources(inspection: Inspection, memory: Memory) -> QuerySet[Memory]:
    """Return the memories that this one cites: a rumor's teller, or what a reply repeats."""
    cited = Source.objects.filter(derived=memory.provenance_id).values("cited")
    return inspection.get_memories().filter(provenance__in=cited).order_by("pk")


def find_first_turn(memory: Memory) -> int | None:
    """Return the id of the turn that a memory is of, or that its rumor began with."""
    return memory.rumor.first_hand.turn_id if hasattr(memory, "rumor") else memory.turn_id


def get_turn_memories(inspection: Inspection, turn: Turn) -> QuerySet[Memory]:
    """Return each witness's memory of a turn."""
    return inspection.get_memories().filter(turn=turn).order_by("pk")
