"""Report a turn, list the reports, and approve or reject them."""

from collections.abc import Collection

from django.db.models import Exists, OuterRef, QuerySet, Subquery
from django.utils import timezone

from accounts.models import User
from adventures import access, audit, report_holds
from adventures.models import Report
from adventures.models.moderation import REASON_LENGTH
from memory.models import Memory
from turns import events, log, provenance
from turns.database import atomic_with_retry, in_batches
from turns.models import Turn
from turns.player_text import require_text

_AUDITED_AS = {Report.Status.APPROVED: "approve report", Report.Status.REJECTED: "reject report"}


def get_queue(user: User) -> QuerySet[Report]:
    """Return the reports that the user may decide, each with the words that it is about."""
    memories = Memory.objects.filter(provenance__reports=OuterRef("pk")).order_by("pk")
    return (
        Report.objects.filter(Exists(memories), adventure__in=access.get_overseen_adventures(user))
        .annotate(
            text=Subquery(memories.values("text")[:1]),
            speaker=Subquery(memories.exclude(speaker="").values("speaker")[:1]),
        )
        .select_related("adventure__world", "adventure__owner", "decided_by")
    )


@atomic_with_retry
def report_turn(turn: Turn, reason: str) -> Report:
    """Hold a turn in every mind for a moderator. Reporting it again only changes the reason."""
    reason = require_text("reason", reason, limit=REASON_LENGTH)
    conversation = log.lock(turn.conversation_id)
    report, _ = Report.objects.update_or_create(
        turn=turn,
        kind=Report.Kind.PLAYER,
        status=Report.Status.WAITING,
        defaults={"adventure_id": conversation.adventure_id, "reason": reason},
    )
    heard = turn.memories.exclude(origin=Memory.Origin.GLIMPSED)
    provenance_ids = list(heard.values_list("provenance", flat=True))
    report.provenances.add(*provenance_ids)
    report_holds.follow_reports(provenance_ids)
    events.announce_change(conversation, turn_id=turn.pk)
    return report


def decide(user: User, report_ids: Collection[int], status: Report.Status, reason: str = "") -> int:
    """Approve or reject those of these reports that the user may, and return how many changed.

    Approving releases the memories, and rejecting forgets them. Either can overturn the other.
    """
    allowed = get_queue(user).values_list("pk", flat=True)
    ids = [pk for batch in in_batches(report_ids) for pk in allowed.filter(pk__in=batch)]
    # One transaction each, so that a long list doesn't hold up play.
    return sum(_decide_one(user, pk, status, reason) for pk in sorted(ids))


@atomic_with_retry
def _decide_one(user: User, report_id: int, status: Report.Status, reason: str) -> bool:
    undecided = Report.objects.filter(pk=report_id).exclude(status=status)
    if (report := undecided.select_for_update().first()) is None:
        return False
    provenance_ids = list(report.provenances.values_list("pk", flat=True))
    if Report.Status.REJECTED in (report.status, status):
        provenance.set_forgotten(provenance_ids, status == Report.Status.REJECTED)
    undecided.update(status=status, decided_by=user, decided_at=timezone.now())
    report_holds.follow_reports(provenance_ids)
    audit.record(
        user, _AUDITED_AS[status], adventure=report.adventure, subject=str(report), reason=reason
    )
    if report.turn:
        events.announce_change(report.turn.conversation, turn_id=report.turn_id)
    return True
