"""Preview what else would be lost if some memories were forgotten."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from memory.models import Memory
from moderation.inspection import Inspection, name_mind
from personas.models import Feeling, Goal, Growth, Thought
from turns.database import in_batches
from turns.provenance import find_dependents

_OWNER = "thread__mind__character__persona"


@dataclass(frozen=True)
class Loss:
    id: int
    mind: str
    text: str


@dataclass(frozen=True)
class ForgetPreview:
    rumors: list[Loss]
    # Replies that answer or repeat it. They stay on the page, and leave the prompts.
    echoes: list[Loss]
    notes: list[Loss]
    # Upkeep writes these two again from what is left.
    summaries: list[Loss]
    growth: list[Loss]
    feelings: int
    thoughts: int

    @property
    def is_empty(self) -> bool:
        return not any(vars(self).values())


def preview_forgetting(inspection: Inspection, memories: Sequence[Memory]) -> ForgetPreview:
    """Say what forgetting would take, without forgetting."""
    fallen = sorted(find_dependents([memory.provenance_id for memory in memories]))

    def read(rows: QuerySet[Any]) -> list[Any]:
        return [row for batch in in_batches(fallen) for row in rows.filter(provenance__in=batch)]

    def describe(rows: list[Any]) -> list[Loss]:
        return [
            Loss(
                row.pk,
                name_mind(row.thread.mind),
                inspection.reveal(row.text, secret=getattr(row, "secret", False)),
            )
            for row in rows
            if row.text
        ]

    lost = read(Memory.objects.filter(inspection.readable).select_related(_OWNER))
    return ForgetPreview(
        rumors=describe([memory for memory in lost if memory.turn_id is None]),
        echoes=describe([memory for memory in lost if memory.turn_id]),
        notes=describe(read(inspection.get_notes().select_related(_OWNER))),
        summaries=describe(read(inspection.get_summaries().select_related(_OWNER))),
        growth=describe(read(Growth.objects.filter(inspection.readable).select_related(_OWNER))),
        feelings=len(read(Feeling.objects.filter(inspection.viewer.reads()))),
        thoughts=sum(
            model.objects.filter(memory__in=batch).count()
            for model in (Thought, Goal)
            for batch in in_batches([*memories, *lost])
        ),
    )
