"""A memory is held while any report on it is waiting or was rejected."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef

from adventures.models import Report
from turns import provenance
from turns.batches import in_batches
from turns.models import Provenance, Turn
from turns.replies.attempts import ReplyFailed

HELD = "held"


class ActionHeld(ReplyFailed):
    def __init__(self) -> None:
        super().__init__(
            HELD,
            "Nobody can answer this until a moderator approves it. "
            "You can reword it and retry, undo it, or play on.",
        )


def follow_reports(provenance_ids: Collection[int]) -> set[int]:
    """Hold or release these memories as their reports now stand, and return those held."""
    holding = Report.objects.filter(provenances=OuterRef("pk"))
    holding = holding.exclude(status=Report.Status.APPROVED)
    held: set[int] = set()
    for batch in in_batches(provenance_ids):
        # Locked, so that two decisions about one memory don't each leave it to the other.
        list(Provenance.objects.filter(pk__in=batch).order_by("pk").select_for_update())
        reported = Provenance.objects.filter(Exists(holding), pk__in=batch)
        ids = set(reported.values_list("pk", flat=True))
        provenance.set_held(ids, True)
        provenance.set_held(set(batch) - ids, False)
        held |= ids
    return held


def require_released(action: Turn) -> None:
    """Refuse to answer a held action: its words may not be sent, so a reply could only guess."""
    if action.provenances.filter(held=True).exists():
        raise ActionHeld
