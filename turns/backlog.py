"""How far upkeep has fallen behind, across the whole site."""

from dataclasses import dataclass

from django.db.models import Count, Min, Q
from django.utils import timezone

from turns.models import Job


@dataclass(frozen=True)
class Backlog:
    due: int
    failed: int
    oldest_seconds: float


def measure_backlog() -> Backlog:
    """Count the jobs that wait or run. One whose time hasn't come isn't late."""
    now = timezone.now()
    is_due = Q(failed=False, due_at__lte=now)
    found = Job.objects.aggregate(
        due=Count("pk", filter=is_due),
        given_up=Count("pk", filter=Q(failed=True)),
        since=Min("due_at", filter=is_due),
    )
    return Backlog(found["due"], found["given_up"], (now - (found["since"] or now)).total_seconds())
