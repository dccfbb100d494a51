"""Sharing a worker's threads, so that the upkeep of a huge import never starves live adventures.

An adventure is in the slow lane while it has a job of a bulky kind, and takes all but its urgent
jobs with it. Each lane has its own places. A message that finds them full is dropped, because
whoever leaves a place goes on to the lane's oldest job. So the broker's queue never backs up.
"""

from dataclasses import dataclass, field
from datetime import datetime
from threading import Semaphore

from django.db.models import Q, QuerySet
from django.utils import timezone

from turns import jobs
from turns.models import Job
from turns.prepared import prepared

# One thread in this many is for the slow lane.
SLOW_SHARE = 3


@dataclass
class Lane:
    is_slow: bool
    # How many of its jobs a sweep sends for. Each that finds a place works through the rest.
    sweep_rows: int = 1
    places: Semaphore = field(default_factory=Semaphore)

    def list_due_ids(self, *, limit: int, only: int | None = None) -> list[int]:
        kinds = jobs.bulky_kinds, jobs.urgent_kinds
        return _list_due_ids(timezone.now(), *kinds, only, slow=self.is_slow, limit=limit)


@prepared
def _list_due_ids(
    now: datetime,
    bulky_kinds: set[str],
    urgent_kinds: set[str],
    only: int | None,
    *,
    slow: bool,
    limit: int,
) -> QuerySet[Job, int]:
    bulky = Job.objects.filter(kind__in=bulky_kinds, failed=False, periodic=False)
    is_slow = Q(adventure__in=bulky.values("adventure")) & ~Q(kind__in=urgent_kinds)
    due = jobs.get_due_jobs(now).filter(is_slow if slow else ~is_slow)
    return (due if only is None else due.filter(pk=only)).values_list("pk", flat=True)[:limit]


FAST, SLOW = Lane(is_slow=False), Lane(is_slow=True)


def share_out(threads: int) -> None:
    slow = max(1, threads // SLOW_SHARE)
    for lane, count in ((FAST, threads - slow), (SLOW, slow)):
        lane.places, lane.sweep_rows = Semaphore(count), count


def work_from(job_id: int) -> None:
    """Do the job and then the rest of its lane, if there is a place in it."""
    lane = SLOW if SLOW.list_due_ids(limit=1, only=job_id) else FAST
    next_id: int | None = job_id
    while next_id and not jobs.stopping.is_set() and lane.places.acquire(blocking=False):
        try:
            jobs.run(next_id)
        finally:
            lane.places.release()
        # Only now, so that a message that was just turned away has its job found.
        next_id = next(iter(lane.list_due_ids(limit=1)), None)


def wake_due_jobs() -> None:
    """Send again for whatever is due: a message may have been lost, or never sent."""
    for lane in (FAST, SLOW):
        for job_id in lane.list_due_ids(limit=lane.sweep_rows):
            jobs.wake(job_id)
