"""A memory is held while any report on it is waiting or was rejected."""

from collections import defaultdict
from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef

from adventures.models import Report
from turns import provenance
from turns.database import in_batches
from turns.models import Provenance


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
            kind=Report.Kind.PLAYER,
            reason="It was held when this adventure was exported.",
        )
        report.provenances.add(*provenance_ids)
