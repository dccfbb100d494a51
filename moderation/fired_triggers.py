"""The triggers that have fired in an adventure, and why, for a moderator."""

from typing import Any

from django.db.models import QuerySet

from adventures.models import Firing
from adventures.triggers import selectors
from moderation.inspection import Inspection


def get_firings(inspection: Inspection) -> QuerySet[Firing]:
    firings = inspection.adventure.firings.filter(inspection.viewer.reads(), stands=True)
    return firings.select_related("provenance", "step").order_by("-pk")


def describe_firing(inspection: Inspection, firing: Firing) -> dict[str, Any]:
    step = getattr(firing, "step", None)
    return selectors.describe_firing(firing, with_secrets=inspection.with_secrets) | {
        "id": firing.pk,
        "audience": inspection.name_audience(firing.audience),
        "turn": step and step.turn_id,
        "memory": firing.memory_id,
    }
