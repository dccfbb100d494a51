"""Split a worker's threads into two lanes, so that a huge import never starves live adventures.

While an adventure has a job of a bulky kind, all but its urgent jobs run in the slow lane. A
message that finds its lane full is dropped, because a thread that finishes a job goes on to the
lane's oldest. So the broker's queue never backs up.
"""

from dataclasses import dataclass, field
from datetime import datetime
from threading import Semaphore
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.utils import timezone

from turns import jobs
from turns.models import Job
from turns.prepared import prepared

# One thread in this many is for the slow lane.
SLOW_SHARE = 3
BATCH_JOBS = 30


@dataclass
class Lane:
    is_slow: bool
    # How many of its jobs a sweep wakes. Each that gets a thread goes on to the rest.
    sweep_rows: int = 1
    places: Semaphore = field(default_factory=Semaphore)

    def list_due(self) -> list[Job]:
        kinds = jobs.bulky_kinds, jobs.urgent_kinds
        return _list_due(timezone.now(), None, *kinds, None, slow=self.is_slow)

    def list_due_ids(self, *, limit: int, only: int | None = None) -> list[int]:
        return [job.pk for job in self.list_due() if only in (None, job.pk)][:limit]

    def pick_batch(self, due: list[Job]) -> list[Job]:
        """Return the oldest job, and in the fast lane the rest of its adventure's."""
        batch = [job for job in due if job.adventure_id == due[0].adventure_id]
        return batch[:1] if self.is_slow else batch


@prepared
def _list_due(
    now: datetime,
    soon: datetime | None,
    bulky_kinds: set[str],
    urgent_kinds: set[str],
    beside: int | None,
    *,
    slow: bool | None,
) -> QuerySet[Any]:
    """Return the oldest jobs of one lane, or else those of the adventure of the job `beside`."""
    bulky = Job.objects.filter(kind__in=bulky_kinds, failed=False, periodic=False)
    is_slow = Q(adventure__in=bulky.values("adventure")) & ~Q(kind__in=urgent_kinds)
    due = jobs.get_due_jobs(now, soon=soon)
    if beside is None:
        return due.filter(is_slow if slow else ~is_slow)[:BATCH_JOBS]
    own = due.filter(adventure__jobs=beside)
    return own.annotate(is_slow=ExpressionWrapper(is_slow, BooleanField()))[:BATCH_JOBS]


FAST, SLOW = Lane(is_slow=False), Lane(is_slow=True)


def divide_threads(threads: int) -> None:
    slow = max(1, threads // SLOW_SHARE)
    for lane, count in ((FAST, threads - slow), (SLOW, slow)):
        lane.places, lane.sweep_rows = Semaphore(count), count


def run_lane(job_id: int) -> None:
    """Do the job with its adventure's others, then the rest of its lane, if there is a place."""
    now, kinds = timezone.now(), (jobs.bulky_kinds, jobs.urgent_kinds)
    found = _list_due(now, now + jobs.HEAD_START, *kinds, job_id, slow=None)
    lane = SLOW if any(job.is_slow for job in found if job.pk == job_id) else FAST
    due: list[Job] = [job for job in found if job.is_slow == lane.is_slow]
    while not jobs.stopping.is_set() and lane.places.acquire(blocking=False):
        try:
            jobs.run_batch(lane.pick_batch(due))
        finally:
            lane.places.release()
        # Looked up after the release, so that the job of a message just dropped is found.
        if not (due := lane.list_due()):
            return


def wake_due_jobs() -> None:
    """Send again for whatever is due: a message may have been lost, or never sent."""
    for lane in (FAST, SLOW):
        for job_id in lane.list_due_ids(limit=lane.sweep_rows):
            jobs.wake(job_id)
