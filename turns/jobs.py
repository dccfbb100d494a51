"""Queue, run and count background jobs. The table is the queue: Celery only wakes a worker.

A handler catches its subject up with whatever is missing, so it may run twice or late, and asking
for the same work again needs no second row.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from uuid import UUID, uuid4

from celery import current_app
from django.conf import settings
from django.db import connection, transaction
from django.db.models import Count, F, Min, Q, QuerySet
from django.utils import timezone

from turns.models import Job
from turns.outbox import Outbox

LEASE = timedelta(seconds=15)
FIRST_BACK_OFF = timedelta(seconds=1)
FAILURES_ALLOWED = 8
WORKER_DIED = "Its worker stopped before it was done, perhaps for lack of memory."
# Work that wakes no worker waits this long, so that an action's upkeep is done with its reply's.
HEAD_START = timedelta(seconds=3)
# After this long a batch skips to its end, so that one adventure can't keep a worker.
BATCH_SECONDS = 1
# Messages expire after this long. By then the sweep has sent another for the same job.
MESSAGE_SECONDS = 60

logger = logging.getLogger(__name__)

# Takes the job's subject. Returns None when done, or how long to wait before it runs again.
Handler = Callable[[str], timedelta | None]
AT_ONCE = timedelta()

# Set at shutdown, so that messages already fetched don't start new work.
stopping = threading.Event()

_handlers: dict[str, Handler] = {}
# These decide a job's lane. See `turns.job_priority`.
bulky_kinds: set[str] = set()
urgent_kinds: set[str] = set()
# These run at the end of a batch, because its other jobs may add to their work.
_last_kinds: set[str] = set()

# By kind and subject: the adventure, and whether to wake a worker.
Asked = dict[tuple[str, str], tuple[UUID, bool]]
_asked: ContextVar[Asked] = ContextVar("asked")
_batch: "ContextVar[_Batch]" = ContextVar("batch")
# The batches that this process is running, whose leases it renews.
_workers: set[UUID] = set()


def handles(
    kind: str, *, bulky: bool = False, urgent: bool = False, last: bool = False
) -> Callable[[Handler], Handler]:
    if bulky:
        bulky_kinds.add(kind)
    if urgent:
        urgent_kinds.add(kind)
    if last:
        _last_kinds.add(kind)

    def register(handler: Handler) -> Handler:
        _handlers[kind] = handler
        return handler

    return register


def enqueue(adventure_id: UUID, kind: str, subject: object, *, wake_worker: bool = True) -> None:
    """Queue a job in the transaction that causes it. Without a wake, the sweep finds it."""
    with together():
        asked = _asked.get({})
        _, wakes = asked.get((kind, str(subject)), (None, False))
        asked[kind, str(subject)] = adventure_id, wakes or wake_worker


@contextmanager
def together() -> Iterator[None]:
    """Write all the jobs queued inside the block in one statement, and so in one order."""
    if _asked.get(None) is not None:
        yield
        return
    asked: Asked = {}
    token = _asked.set(asked)
    try:
        yield
    finally:
        _asked.reset(token)
    now = timezone.now()
    later = now + HEAD_START
    is_waking = any(wakes for _, wakes in asked.values())
    rows = Job.objects.bulk_create(
        [
            Job(adventure_id=adventure, kind=kind, subject=subject, due_at=now if wakes else later)
            for (kind, subject), (adventure, wakes) in sorted(asked.items())
        ],
        update_conflicts=True,
        unique_fields=["kind", "subject"],
        # Work that is asked for again and again with no wake must not be put off for ever.
        update_fields=["ticket", "failed", "periodic", *(["due_at"] if is_waking else [])],
    )
    if batch := _batch.get(None):
        rows = [job for job in rows if not batch.absorb(job)]
    if waking := [job for job in rows if asked[job.kind, job.subject][1]]:
        transaction.on_commit(lambda: _wake_adventures(waking), robust=True)


def schedule(adventure_id: UUID, kind: str, subject: object, *, due_at: datetime) -> None:
    """Ask for work at a later time, unless it has been asked for already."""
    schedule_each(adventure_id, kind, [subject], due_at=due_at)


def schedule_each(
    adventure_id: UUID, kind: str, subjects: Iterable[object], *, due_at: datetime
) -> None:
    jobs = [
        Job(adventure_id=adventure_id, kind=kind, subject=subject, due_at=due_at, periodic=True)
        for subject in sorted(map(str, subjects))
    ]
    Job.objects.bulk_create(
        jobs, update_conflicts=True, unique_fields=["kind", "subject"], update_fields=["ticket"]
    )


def postpone(
    adventure_id: UUID, kind: str, subject: object, *, wait: timedelta, is_pending: bool
) -> None:
    """Ask for work once `wait` has passed with no further call. Only if `is_pending` it counts."""
    job = Job(adventure_id=adventure_id, kind=kind, subject=str(subject), periodic=not is_pending)
    job.due_at = timezone.now() + wait
    Job.objects.bulk_create(
        [job],
        update_conflicts=True,
        unique_fields=["kind", "subject"],
        update_fields=["due_at", "periodic"],
    )


def wake(job_id: int) -> None:
    send_task("turns.run_job", job_id)


def _wake_adventures(jobs: Sequence[Job]) -> None:
    """Send one message for each adventure, about its urgent job if it has one."""
    urgent_last = sorted(jobs, key=lambda job: job.kind in urgent_kinds)
    for job_id in {str(job.adventure_id): job.pk for job in urgent_last}.values():
        wake(job_id)


def end_head_start(adventure_id: UUID) -> None:
    """Make the adventure's delayed jobs due now, and wake a worker on commit."""
    now = timezone.now()
    waiting = Job.objects.filter(adventure=adventure_id, due_at__range=(now, now + HEAD_START))
    waiting.update(due_at=now)
    transaction.on_commit(lambda: send_task("turns.sweep"), robust=True)


def send_task(name: str, *arguments: int) -> None:
    """Send a Celery message without waiting for the broker. The sweep covers a lost one."""
    if settings.REDIS_URL:
        _outbox.put((name, arguments))
    else:
        _send_tasks([(name, arguments)])


def _send_tasks(messages: list[tuple[str, tuple[int, ...]]]) -> None:
    for name, arguments in dict.fromkeys(messages):
        current_app.send_task(name, arguments, ignore_result=True, expires=MESSAGE_SECONDS)


_outbox = Outbox("calls for workers", _send_tasks)


def get_due_jobs(now: datetime | None = None, *, soon: datetime | None = None) -> QuerySet[Job]:
    """Return the jobs that can be claimed, with those whose head start ends by `soon`."""
    now = now or timezone.now()
    due = Q(due_at__lte=now)
    if soon is not None:
        due |= Q(due_at__lte=soon, failures=0, periodic=False)
    unleased = Q(leased_until__isnull=True) | Q(leased_until__lt=now)
    return Job.objects.filter(due, unleased, failed=False).order_by("due_at")


def count_jobs(adventure_id: UUID) -> dict[str, int]:
    return Job.objects.filter(adventure=adventure_id).aggregate(
        pending=Count("pk", filter=Q(failed=False, periodic=False)),
        failed=Count("pk", filter=Q(failed=True)),
    )


def retry_failed(jobs: QuerySet[Job]) -> int:
    return jobs.update(failed=False, failures=0, due_at=timezone.now())


def release_all() -> None:
    """End every lease. For the start of a server that has the database to itself."""
    _count_deaths(Job.objects.filter(worker__isnull=False))


def _count_deaths(abandoned: QuerySet[Job]) -> None:
    abandoned.update(worker=None, leased_until=None, failures=F("failures") + 1, error=WORKER_DIED)


def _isolate_suspect(due: Sequence[Job]) -> Sequence[Job]:
    """Run a job whose worker died by itself, so that another death counts against no other."""
    suspect = next((job for job in due if job.worker or job.error == WORKER_DIED), None)
    if suspect is None:
        return due
    row = Job.objects.filter(pk=suspect.pk)
    _count_deaths(row.filter(leased_until__lt=timezone.now()))
    # Checked before each run, because asking for the work again revives a failed job.
    row.filter(error=WORKER_DIED, failures__gte=FAILURES_ALLOWED).update(failed=True)
    return list(row)


def run(job_id: int) -> None:
    """Claim the job and do it, unless it is done, taken or not due."""
    run_batch(list(get_due_jobs().filter(pk=job_id)))


def run_batch(due: Sequence[Job]) -> None:
    """Claim those of these jobs that no other worker has taken, do them and finish them."""
    if stopping.is_set() or not (due := _isolate_suspect(due)):
        return
    batch = _Batch(due)
    token = _batch.set(batch)
    _workers.add(batch.worker)
    _start_renewing()
    try:
        batch.run()
    finally:
        _workers.remove(batch.worker)
        _batch.reset(token)


def release_others() -> None:
    """Hand the rest of the batch to other workers. A job calls this before it waits for a model."""
    if batch := _batch.get(None):
        batch.finish()


class _Batch:
    """Jobs under one lease. Those that succeed are deleted together."""

    def __init__(self, due: Sequence[Job]) -> None:
        self.worker = uuid4()
        self.claimed = Job.objects.filter(worker=self.worker)
        self.done: list[Job] = []
        self.waiting = sorted(
            self._claim(due),
            key=lambda job: (job.kind in _last_kinds, job.kind not in urgent_kinds),
        )

    def run(self) -> None:
        deadline = time.monotonic() + BATCH_SECONDS
        while self.waiting and not stopping.is_set():
            is_late = time.monotonic() > deadline
            if is_late and self.waiting[-1].kind not in _last_kinds:
                break
            job = self.waiting.pop(-1 if is_late else 0)
            try:
                wait = _handlers[job.kind](job.subject)
            except Exception as error:
                logger.exception("Job %s failed", job)
                self._back_off(job, error)
                continue
            if wait is None:
                self.done.append(job)
            else:
                self._repeat(job, wait)
        self.finish()

    def absorb(self, asked: Job) -> bool:
        """Say whether a job that was just asked for has yet to run here, and so needs no rerun."""
        for job in self.waiting:
            if job.pk == asked.pk:
                job.ticket = asked.ticket
                return True
        return False

    def finish(self) -> None:
        """Delete the jobs that are done, and give up those that haven't started."""
        done, waiting, self.done, self.waiting = self.done, self.waiting, [], []
        unchanged = self.claimed.filter(ticket__in=[job.ticket for job in done])
        if done and _skip_locked(unchanged).delete()[0] < len(done):
            for job in done:
                self._repeat(job, AT_ONCE)  # It was asked for again, unless it is gone.
        for job in waiting:
            self._release(job, due_at=min(job.due_at, timezone.now()))
        _wake_adventures(waiting)

    def _claim(self, due: Sequence[Job]) -> Sequence[Job]:
        free = get_due_jobs(soon=timezone.now() + HEAD_START)
        free = free.filter(pk__in=[job.pk for job in due])
        with transaction.atomic():
            rows = _skip_locked(free) if due[1:] else free
            count = rows.update(worker=self.worker, leased_until=_end_lease())
        if not count:
            return self._claim(due[:1]) if due[1:] else []
        return due if count == len(due) else list(self.claimed)

    def _repeat(self, job: Job, wait: timedelta) -> None:
        self._release(job, due_at=timezone.now() + wait, failures=0, error="")

    def _back_off(self, job: Job, error: Exception) -> None:
        self._release(
            job,
            due_at=timezone.now() + FIRST_BACK_OFF * 2 ** min(job.failures, FAILURES_ALLOWED),
            failures=job.failures + 1,
            failed=job.failures + 1 >= FAILURES_ALLOWED,
            error=f"{type(error).__name__}: {error}",
        )

    def _release(self, job: Job, **changes: object) -> None:
        self.claimed.filter(pk=job.pk).update(worker=None, leased_until=None, **changes)


def _skip_locked(jobs: QuerySet[Job]) -> QuerySet[Job]:
    """Leave out rows being written. To wait for one while holding another could deadlock a turn."""
    if not connection.features.has_select_for_update_skip_locked:
        return jobs
    return Job.objects.filter(pk__in=jobs.select_for_update(skip_locked=True).values("pk"))


def _end_lease() -> datetime:
    return timezone.now() + LEASE


@cache
def _start_renewing() -> None:
    threading.Thread(target=_renew_leases, name="job-leases", daemon=True).start()


def _renew_leases() -> None:
    while True:
        time.sleep(LEASE.total_seconds() / 3)
        if not (workers := list(_workers)):
            continue
        try:
            with transaction.atomic():
                running = _skip_locked(Job.objects.filter(worker__in=workers))
                running.update(leased_until=_end_lease())
        except Exception:
            logger.warning("The leases of jobs could not be renewed", exc_info=True)
        finally:
            connection.close()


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
