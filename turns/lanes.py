"""Sharing a worker's threads, so that the upkeep of a huge import never starves live adventures.

An adventure is in the slow lane while it has a job of a bulky kind, and takes all but its urgent
jobs with it. Each lane has its own places. A message that finds them full is dropped, because
whoever leaves a place goes on to the lane's oldest job. So the broker's queue never backs up.
"""

from dataclasses import dataclass, field
from threading import Semaphore

from django.db.models import Q, QuerySet

from turns import jobs
from turns.models import Job

# One thread in this many is for the slow lane.
SLOW_SHARE = 3


@dataclass
class Lane:
    is_slow: bool
    # How many of its jobs a sweep sends for. Each that finds a place works through the rest.
    sweep_rows: int
    places: Semaphore = field(default_factory=Semaphore)

    def get_due_ids(self) -> QuerySet[Job, int]:
        bulky = Job.objects.filter(kind__in=jobs.bulky_kinds, failed=False, periodic=False)
        is_slow = Q(adventure__in=bulky.values("adventure")) & ~Q(kind__in=jobs.urgent_kinds)
        due = jobs.get_due_jobs().filter(is_slow if self.is_slow else ~is_slow)
        return due.values_list("pk", flat=True)


FAST, SLOW = Lane(is_slow=False, sweep_rows=12), Lane(is_slow=True, sweep_rows=4)


def share_out(threads: int) -> None:
    slow = max(1, threads // SLOW_SHARE)
    FAST.places, SLOW.places = Semaphore(threads - slow), Semaphore(slow)


def work_from(job_id: int) -> None:
    """Do the job and then the rest of its lane, if there is a place in it."""
    lane = SLOW if SLOW.get_due_ids().filter(pk=job_id).exists() else FAST
    next_id: int | None = job_id
    while next_id and not jobs.stopping.is_set() and lane.places.acquire(blocking=False):
        try:
            jobs.run(next_id)
        finally:
            lane.places.release()
        # Only now, so that a message that was just turned away has its job found.
        next_id = lane.get_due_ids().first()


def wake_due_jobs() -> None:
    """Send again for whatever is due: a message may have been lost, or never sent."""
    for lane in (FAST, SLOW):
        for job_id in lane.get_due_ids()[: lane.sweep_rows]:
            jobs.wake(job_id)
