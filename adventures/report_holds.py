"""A memory is held while any report on it is waiting or was rejected."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef

from adventures.models import Report
from memory.models import Memory
from prose.messages import gettext_noop
from turns import provenance
from turns.database import in_batches
from turns.models import Provenance, Turn
from turns.replies.attempts import ReplyFailed

HELD = "held"

_CAUGHT = gettext_noop(
    "Nobody can answer this until a moderator approves it. You can reword it and "
    "retry, undo it, or play on."
)
_REPORTED = gettext_noop(
    "This was reported, and nobody can answer it until a moderator approves it. "
    "You can undo it, or play on."
)
_REJECTED = gettext_noop(
    "A moderator rejected this, so nobody will answer it. You can reword it, undo it, or play on."
)


class ActionHeld(ReplyFailed):
    def __init__(self, detail: str = _CAUGHT) -> None:
        super().__init__(HELD, detail)


def explain_hold(action: Turn) -> str | None:
    """Tell the player why their action can't be answered now, or return None if it can."""
    if not (held := list(action.provenances.filter(held=True).values_list("pk", flat=True))):
        return None
    holding = Report.objects.filter(provenances__in=held).exclude(status=Report.Status.APPROVED)
    if holding.filter(status=Report.Status.REJECTED).exists():
        return _REJECTED
    return _REPORTED if holding.filter(kind=Report.Kind.PLAYER).exists() else _CAUGHT


def require_released(action: Turn) -> None:
    """Refuse to answer an action held for a moderator, since its words may not be in a prompt."""
    if why := explain_hold(action):
        raise ActionHeld(why)


def read_text(provenance_ids: Collection[int]) -> str:
    """Return the words of these copies of one memory, for a report to keep."""
    memories = Memory.objects.filter(provenance__in=provenance_ids).order_by("pk")
    return memories.values_list("text", flat=True).first() or ""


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


def report_imported_holds(adventure_id: UUID) -> None:
    """Queue what arrived held in an archive, which has no reports, so that it can be released."""
    strays = Provenance.objects.filter(adventure=adventure_id, held=True, reports=None)
    # The copies of one turn share a report, and any other memory has its own.
    copies: dict[tuple[int | None, int | None], list[int]] = defaultdict(list)
    for stray in strays:
        copies[stray.turn_id, None if stray.turn_id else stray.pk].append(stray.pk)
    for (turn_id, _), provenance_ids in copies.items():
        report = Report.objects.create(
            adventure_id=adventure_id,
            turn_id=turn_id,
            text=read_text(provenance_ids),
            kind=Report.Kind.PLAYER,
            reason="It was held when this adventure was exported.",
        )
        report.provenances.add(*provenance_ids)
