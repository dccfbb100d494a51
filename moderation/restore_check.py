"""Refuse to restore a memory or notebook line that still wouldn't count, and say what is needed."""

from django.db.models import F, Q

from adventures.models import Report
from moderation.inspection import Inspection, name_mind
from turns.errors import Conflict
from turns.models import Provenance


def require_restored(inspection: Inspection, provenance_id: int, name: str) -> None:
    """Call it after the row is unforgotten, in the same transaction. `name` says which it is."""
    row = Provenance.objects.get(pk=provenance_id)
    if row.withdrawn:
        why = _explain_withdrawal(inspection, row)
        raise Conflict(f"{name} can't be restored. {why} Nothing was changed.")


def _explain_withdrawal(inspection: Inspection, row: Provenance) -> str:
    """Follow its sources back to the first thing that has to be put right."""
    what, visited = "It", {row.pk}
    while row.withdrawn:
        if row.held:
            if row.reports.filter(status=Report.Status.REJECTED).exists():
                return f"{what} was rejected by a moderator, who must approve it first."
            return f"{what} is held in Reports, where a moderator must approve it first."
        if row.turn and not row.turn.active:
            return f"{what} is of a turn that was undone. Redo that turn first."
        sources = row.sources.exclude(cited__in=visited).select_related("cited")
        broken = sources.filter(Q(cited__withdrawn=True) | Q(cited__forgotten=True))
        source = broken.order_by("echo", "-cited__forgotten", "pk").first()
        if not source or sources.filter(echo=False).exclude(cited__revision=F("revision")).exists():
            return "What it came from has been edited or erased since."
        what, row = "Its source", source.cited
        visited.add(row.pk)
    if memory := inspection.get_memories().filter(provenance=row).first():
        return f"Restore its source first: memory {memory.pk} of {name_mind(memory.mind)}."
    return "Restore its source first, which is forgotten too."
