"""Activity, token use, jobs and the audit log, across the adventures that a user moderates."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db import models, transaction
from django.db.models import Count, DateField, F, Q, QuerySet, Sum, Value
from django.db.models.functions import Cast, Coalesce, NullIf
from django.utils import timezone

from accounts.models import User
from adventures import access, audit
from adventures.models import Adventure, AuditEntry
from moderation import report_queue
from turns import jobs
from turns.models import Job, ModelCall, Turn

USUAL_DAYS = 14
MOST_DAYS = 90
TOP_SPENDERS = 8


class JobState(models.TextChoices):
    PENDING = "pending"
    FAILED = "failed"


@dataclass(frozen=True)
class Day:
    date: date
    turns: int


@dataclass(frozen=True)
class Spending:
    name: str
    calls: int
    input_tokens: int
    output_tokens: int

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True)
class Overview:
    days: list[Day]
    turns: int
    active_adventures: int
    tokens: int
    by_world: list[Spending]
    by_player: list[Spending]
    by_purpose: list[Spending]
    pending_jobs: int
    failed_jobs: int
    waiting_reports: int = 0


def read_overview(user: User, days: int = USUAL_DAYS) -> Overview:
    """Sum up the last few days, today included. Days run by UTC."""
    adventures = access.get_moderated_adventures(user)
    dates = [timezone.now().date() - timedelta(days=ago) for ago in reversed(range(days))]
    start = datetime.combine(dates[0], time.min, UTC)
    turns = Turn.objects.filter(conversation__adventure__in=adventures, at__gte=start, spare=False)
    # Unlike TruncDate, a cast doesn't make SQLite call Python for each row.
    counts = dict(turns.values_list(Cast("at", DateField())).annotate(Count("pk")))
    activity = [Day(each, counts.get(each, 0)) for each in dates]
    calls = ModelCall.objects.filter(adventure__in=adventures, at__gte=start)
    player = Coalesce(
        NullIf("player__external_id", Value("")), "player__user__username", Value("No player")
    )
    world = Coalesce("adventure__world__name", Value("No world"))
    return Overview(
        days=activity,
        turns=sum(day.turns for day in activity),
        active_adventures=adventures.filter(played_at__gte=start).count(),
        tokens=calls.aggregate(sum=Sum(F("input_tokens") + F("output_tokens"), default=0))["sum"],
        by_world=_sum_spending(calls, world, apart_by="adventure__world"),
        by_player=_sum_spending(calls, player, apart_by="player__user"),
        by_purpose=_sum_spending(calls, F("purpose"), apart_by="purpose"),
        pending_jobs=get_jobs(user, JobState.PENDING).count(),
        failed_jobs=get_jobs(user, JobState.FAILED).count(),
        waiting_reports=report_queue.count_waiting(user),
    )


def _sum_spending(
    calls: QuerySet[ModelCall], name: F | Coalesce, *, apart_by: str
) -> list[Spending]:
    sums = calls.values(apart_by, name=name).annotate(
        calls=Count("pk"), read=Sum("input_tokens"), written=Sum("output_tokens")
    )
    top = sums.order_by((F("read") + F("written")).desc(), "name")[:TOP_SPENDERS]
    return [Spending(row["name"], row["calls"], row["read"], row["written"]) for row in top]


def find_adventures(user: User, search: str = "") -> QuerySet[Adventure]:
    """Return those that the user may moderate, the last played first."""
    adventures = access.get_moderated_adventures(user).select_related("owner")
    if search:
        fields = ("name", "world__name", "owner__username")
        matches = [(f"{field}__icontains", search) for field in fields]
        adventures = adventures.filter(Q(*matches, _connector=Q.OR))
    return adventures.order_by("-played_at", "pk")


def get_jobs(user: User, state: str = "") -> QuerySet[Job]:
    """Return the unfinished jobs, failed ones first. Periodic ones only if they failed."""
    reachable = Job.objects.all()
    # The owner also answers for adventures that are being deleted, which nobody moderates.
    if not (user.is_superuser and access.is_unlimited(user)):
        reachable = reachable.filter(adventure__in=access.get_moderated_adventures(user))
    unfinished = reachable.filter(Q(periodic=False) | Q(failed=True))
    if state:
        unfinished = unfinished.filter(failed=state == JobState.FAILED)
    return unfinished.select_related("adventure").order_by("-failed", "-failures", "pk")


@transaction.atomic
def retry_jobs(user: User, chosen: QuerySet[Job]) -> int:
    """Queue again those of the jobs that have failed at least once, and return how many."""
    failing = list(chosen.filter(Q(failed=True) | Q(failures__gt=0)))
    for job in failing:
        jobs.retry_failed(Job.objects.filter(pk=job.pk))
        audit.record(user, "retry job", adventure=job.adventure, subject=str(job))
    return len(failing)


def find_audit_entries(
    user: User, *, search: str = "", adventure: Adventure | None = None
) -> QuerySet[AuditEntry]:
    """Return the user's own changes and those in what they oversee, newest first."""
    entries = AuditEntry.objects.select_related("adventure", "world").order_by("-pk")
    if not (user.is_superuser and access.is_unlimited(user)):
        entries = entries.filter(
            (Q(user=user) if access.is_unlimited(user) else Q())
            | Q(adventure__in=access.get_overseen_adventures(user))
            | Q(world__in=access.get_assigned_worlds(user))
            | Q(in_adventure=False, world__in=access.get_editable_worlds(user))
        )
    if adventure:
        entries = entries.filter(adventure=adventure)
    if search:
        fields = ("username", "action", "subject", "reason")
        matches = [(f"{field}__icontains", search) for field in fields]
        entries = entries.filter(Q(*matches, _connector=Q.OR))
    return entries
