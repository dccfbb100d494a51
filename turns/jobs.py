"""The job table is the queue. A Celery message only wakes a worker to look at a row.

A handler catches its subject up with whatever is missing, so it may run twice or late, and asking
for the same work again needs no second row.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from celery import current_app
from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from turns.models import Job
from turns.outbox import Outbox
from turns.prepared import prepared

LEASE = timedelta(seconds=15)
FIRST_BACK_OFF = timedelta(seconds=1)
FAILURES_ALLOWED = 8
# Work that wakes no worker is left this long, so that it doesn't slow the building of a prompt.
HEAD_START = timedelta(seconds=0.25)
# A message that no worker took in this time is about a job that the sweep has since sent for.
MESSAGE_SECONDS = 60

logger = logging.getLogger(__name__)

# Takes the job's subject. Returns None when done, or how long to wait before it runs again.
Handler = Callable[[str], timedelta | None]
AT_ONCE = timedelta()

# Set at shutdown, so that messages already fetched don't start new work.
stopping = threading.Event()

_handlers: dict[str, Handler] = {}
# These decide a job's lane. See `turns.lanes`.
bulky_kinds: set[str] = set()
urgent_kinds: set[str] = set()

# By kind and subject: the adventure, and whether to wake a worker.
Asked = dict[tuple[str, str], tuple[UUID, bool]]
_asked: ContextVar[Asked] = ContextVar("asked")


def handles(
    kind: str, *, bulky: bool = False, urgent: bool = False
) -> Callable[[Handler], Handler]:
    if bulky:
        bulky_kinds.add(kind)
    if urgent:
        urgent_kinds.add(kind)

    def register(handler: Handler) -> Handler:
        _handlers[kind] = handler
        return handler

    return register


def enqueue(adventure_id: UUID, kind: str, subject: object, *, wake_worker: bool = True) -> None:
    """Ask for work in the transaction that causes it. With no wake, the sweep finds it."""
    with together():
        asked = _asked.get({})
        _, wakes = asked.get((kind, str(subject)), (None, False))
        asked[kind, str(subject)] = adventure_id, wakes or wake_worker


@contextmanager
def together() -> Iterator[None]:
    """Write the jobs that are asked for meanwhile in one statement, and so in one order."""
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
    rows = Job.objects.bulk_create(
        [
            Job(adventure_id=adventure, kind=kind, subject=subject, due_at=now if wakes else later)
            for (kind, subject), (adventure, wakes) in sorted(asked.items())
        ],
        update_conflicts=True,
        unique_fields=["kind", "subject"],
        update_fields=["ticket", "due_at", "failed", "periodic"],
    )
    if waking := [job.pk for job in rows if asked[job.kind, job.subject][1]]:
        transaction.on_commit(lambda: list(map(wake, waking)), robust=True)


def schedule(adventure_id: UUID, kind: str, subject: object, *, due_at: datetime) -> None:
    """Ask for work at a later time, unless it has been asked for already."""
    job = Job(
        adventure_id=adventure_id, kind=kind, subject=str(subject), due_at=due_at, periodic=True
    )
    Job.objects.bulk_create(
        [job], update_conflicts=True, unique_fields=["kind", "subject"], update_fields=["ticket"]
    )


def wake(job_id: int) -> None:
    send_task("turns.run_job", job_id)


def end_head_start(adventure_id: UUID) -> None:
    """Send, on commit, for the adventure's work that woke no worker."""
    now = timezone.now()
    waiting = Job.objects.filter(adventure=adventure_id, due_at__range=(now, now + HEAD_START))
    waiting.update(due_at=now)
    transaction.on_commit(lambda: send_task("turns.sweep"), robust=True)


def send_task(name: str, *arguments: int) -> None:
    """Send a message without waiting for the broker. If it is lost, the next sweep makes up."""
    if settings.REDIS_URL:
        _outbox.put((name, arguments))
    else:
        _send_tasks([(name, arguments)])


def _send_tasks(messages: list[tuple[str, tuple[int, ...]]]) -> None:
    for name, arguments in dict.fromkeys(messages):
        current_app.send_task(name, arguments, ignore_result=True, expires=MESSAGE_SECONDS)


_outbox = Outbox("calls for workers", _send_tasks)


def get_due_jobs(now: datetime | None = None) -> QuerySet[Job]:
    now = now or timezone.now()
    unleased = Q(leased_until__isnull=True) | Q(leased_until__lt=now)
    return Job.objects.filter(unleased, failed=False, due_at__lte=now).order_by("due_at")


def count_jobs(adventure_id: UUID) -> dict[str, int]:
    return Job.objects.filter(adventure=adventure_id).aggregate(
        pending=Count("pk", filter=Q(failed=False, periodic=False)),
        failed=Count("pk", filter=Q(failed=True)),
    )


def retry_failed(jobs: QuerySet[Job]) -> int:
    return jobs.update(failed=False, failures=0, due_at=timezone.now())


def release_all() -> None:
    """End every lease. For the start of a server that has the database to itself."""
    Job.objects.filter(worker__isnull=False).update(worker=None, leased_until=None)


def run(job_id: int) -> None:
    """Claim the job and do it, unless it is done, taken or not due."""
    worker = uuid4()
    unclaimed = get_due_jobs().filter(pk=job_id)
    if stopping.is_set() or not unclaimed.update(worker=worker, leased_until=_end_lease()):
        return
    claimed = Job.objects.filter(pk=job_id, worker=worker)
    if (job := next(iter(_read_claimed(job_id, worker)), None)) is None:
        return
    try:
        with _renewing(claimed):
            wait = _handlers[job.kind](job.subject)
    except Exception as error:
        logger.exception("Job %s failed", job)
        _back_off(claimed, job.failures + 1, error)
        return

    if wait is None and claimed.filter(ticket=job.ticket).delete()[0]:
        return
    due_at = timezone.now() + (wait or AT_ONCE)
    claimed.update(worker=None, leased_until=None, due_at=due_at, failures=0, error="")


@prepared
def _read_claimed(job_id: int, worker: UUID) -> QuerySet[Job]:
    return Job.objects.filter(pk=job_id, worker=worker)


def _back_off(claimed: QuerySet[Job], failures: int, error: Exception) -> None:
    claimed.update(
        worker=None,
        leased_until=None,
        due_at=timezone.now() + FIRST_BACK_OFF * 2 ** min(failures - 1, FAILURES_ALLOWED),
        failures=failures,
        failed=failures >= FAILURES_ALLOWED,
        error=f"{type(error).__name__}: {error}",
    )


def _end_lease() -> datetime:
    return timezone.now() + LEASE


@contextmanager
def _renewing(claimed: QuerySet[Job]) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 3):
            try:
                claimed.update(leased_until=_end_lease())
            except DatabaseError:
                logger.warning("A job's lease could not be renewed", exc_info=True)
            finally:
                connection.close()

    threading.Thread(target=renew, name="job-lease", daemon=True).start()
    try:
        yield
    finally:
        finished.set()
