"""Report a turn, list the reports, and approve or reject them."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone

from accounts.models import User
from adventures import access, audit, report_holds
from adventures.models import Guest, Report
from adventures.models.moderation import REASON_LENGTH
from memory.models import Memory
from turns import events, log, provenance
from turns.database import atomic_with_retry, in_batches
from turns.errors import Conflict
from turns.models import Turn
from turns.player_text import require_text

_AUDITED_AS = {Report.Status.APPROVED: "approve report", Report.Status.REJECTED: "reject report"}


def get_queue(user: User) -> QuerySet[Report]:
    """Return the reports that the user may decide, each with its words as they are now."""
    memories = Memory.objects.filter(provenance__reports=OuterRef("pk")).order_by("pk")
    # One mind's copy can be corrected alone, and approving would release that too.
    reworded = memories.exclude(text=OuterRef("text"))
    alone = memories.filter(turn=None)
    return (
        _get_decidable(user)
        .annotate(
            edited_text=Subquery(reworded.values("text")[:1]),
            speaker=Coalesce(
                Subquery(memories.exclude(speaker="").values("speaker")[:1]),
                NullIf("turn__speaker", Value("")),
            ),
            holder=Subquery(alone.values("mind__character__persona__name")[:1]),
        )
        .select_related("adventure__world", "adventure__owner", "decided_by")
    )


def count_waiting(user: User) -> int:
    return _get_decidable(user).filter(status=Report.Status.WAITING).count()


def _get_decidable(user: User) -> QuerySet[Report]:
    memories = Memory.objects.filter(provenance__reports=OuterRef("pk"))
    return Report.objects.filter(
        ~Q(text="") | Exists(memories), adventure__in=access.get_overseen_adventures(user)
    )


@atomic_with_retry
def report_turn(turn: Turn, reason: str) -> Report:
    """Hold a turn in every mind for a moderator. A report that already waits gets the reason."""
    reason = require_text("reason", reason, limit=REASON_LENGTH)
    conversation = log.lock(turn.conversation_id)
    heard = turn.memories.exclude(origin=Memory.Origin.GLIMPSED)
    provenance_ids = list(heard.values_list("provenance", flat=True))
    report = queue_turn(conversation.adventure_id, turn.pk, provenance_ids)
    if report.reason and Guest.objects.filter(adventure=report.adventure_id).exists():
        reason = _join_reasons(report.reason, reason)
    report.reason = reason
    if turn.mode in Turn.OOC_MODES:
        report.text = turn.text  # No mind has a copy to read it from.
    report.save(update_fields=["reason", "text"])
    report_holds.follow_reports(provenance_ids)
    events.announce_change(conversation, turn_id=turn.pk)
    return report


def queue_turn(adventure_id: UUID, turn_id: int, provenance_ids: Collection[int]) -> Report:
    """Return the turn's waiting report, which is made if need be, as one filed by a player."""
    waiting = Report.objects.filter(turn=turn_id, status=Report.Status.WAITING).select_for_update()
    report = waiting.filter(kind=Report.Kind.PLAYER).first() or waiting.first()
    report = report or Report(adventure_id=adventure_id, turn_id=turn_id)
    if (text := report_holds.read_text(provenance_ids)) not in report.text:
        report.text = f"{report.text}\n\n{text}".strip()  # Each reported wording is kept.
    report.kind = Report.Kind.PLAYER
    report.save()
    report.provenances.add(*provenance_ids)
    return report


def _join_reasons(earlier: str, reason: str) -> str:
    """Where several play, the earlier reason may be someone else's, and must stay."""
    joined = " / ".join(dict.fromkeys([*earlier.split(" / "), reason]))
    if len(joined) > REASON_LENGTH:
        raise Conflict(
            "This turn is reported already, and its report has no room for so much more."
        )
    return joined


def decide(user: User, report_ids: Collection[int], status: Report.Status, reason: str = "") -> int:
    """Approve or reject those of these reports that the user may, and return how many changed.

    Approving releases the memories, and rejecting forgets them. Either can overturn the other.
    """
    allowed = _get_decidable(user).values_list("pk", flat=True)
    ids = [pk for batch in in_batches(report_ids) for pk in allowed.filter(pk__in=batch)]
    # One transaction each, so that a long list doesn't hold up play.
    return sum(_decide_one(user, pk, status, reason) for pk in sorted(ids))


@atomic_with_retry
def _decide_one(user: User, report_id: int, status: Report.Status, reason: str) -> bool:
    undecided = Report.objects.filter(pk=report_id).exclude(status=status)
    if (report := undecided.select_for_update().first()) is None:
        return False
    provenance_ids = list(report.provenances.values_list("pk", flat=True))
    if status == Report.Status.REJECTED:
        report.forgot.set(report.provenances.filter(forgotten=False))
        provenance.set_forgotten(provenance_ids, True)
    else:
        undo_forgetting(report, provenance_ids)
    undecided.update(status=status, decided_by=user, decided_at=timezone.now())
    report_holds.follow_reports(provenance_ids)
    audit.record(
        user, _AUDITED_AS[status], adventure=report.adventure, subject=str(report), reason=reason
    )
    if report.turn:
        events.announce_change(report.turn.conversation, turn_id=report.turn_id)
    return True


def undo_forgetting(report: Report, provenance_ids: Collection[int]) -> None:
    """Bring back those of these that its rejection forgot. What a person forgot stays so."""
    ids = list(report.forgot.filter(pk__in=provenance_ids).values_list("pk", flat=True))
    report.forgot.remove(*ids)
    provenance.set_forgotten(ids, False)


def claim_forgetting(provenance_ids: Collection[int]) -> set[int]:
    """Keep these forgotten even if their rejection is overturned. Return those it applies to."""
    rows = Report.forgot.through.objects.filter(provenance__in=provenance_ids)
    claimed = set(rows.values_list("provenance", flat=True))
    rows.delete()
    return claimed
