"""Keep database work short: threads for async code, batches, and retries after deadlocks."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial, wraps
from itertools import islice
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction
from django.db.models import Model

DATABASE_THREADS = 4
# More would end no sooner, and each takes the processor and SQLite's one writer from play.
LONG_WORK_THREADS = 2
WRITERS_PATIENCE_SECONDS = 1

_WRITERS = """
    SELECT virtualtransaction FROM pg_locks
    WHERE relation = ANY(%s::text[]::regclass[]) AND mode = 'RowExclusiveLock'
    AND pid <> pg_backend_pid()
"""

P = ParamSpec("P")
T = TypeVar("T")

# Django's own sync_to_async would queue every player's work on one thread.
_executor = ThreadPoolExecutor(DATABASE_THREADS, thread_name_prefix="database")
_long_executor = ThreadPoolExecutor(LONG_WORK_THREADS, thread_name_prefix="long-work")
_side_executor = ThreadPoolExecutor(LONG_WORK_THREADS, thread_name_prefix="side-work")
_long_work_slots = threading.Semaphore(LONG_WORK_THREADS)
_this_thread = threading.local()

DEADLOCK_SQLSTATE = "40P01"
DEADLOCK_RETRIES = 3
LONGEST_PAUSE_SECONDS = 0.015

# Few enough for one short write transaction, and for SQLite's limit on query parameters.
BATCH_ROWS = 200


async def run_in_db_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` off the event loop. No pooled connection is held once it returns."""
    return await _run_on(_executor, partial(work, *args, **kwargs))


async def run_side_work(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """The same for a game's larger calls, which must neither hold up play nor wait for imports."""
    return await _run_on(_side_executor, partial(work, *args, **kwargs))


async def run_long_work(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """The same for work that may take seconds, on threads that play doesn't use."""
    return await _run_on(_long_executor, partial(long_work()(work), *args, **kwargs))


@contextmanager
def long_work() -> Iterator[None]:
    """Wait, holding no connection, until few enough forks, imports and the like are running.

    A synchronous view has a thread of its own already. An async one must use `run_long_work`.
    """
    # Inside a transaction, the wait could be for work that needs that transaction's locks.
    if connection.in_atomic_block or getattr(_this_thread, "has_slot", False):
        yield
        return
    release_connection()
    with _long_work_slots:
        _this_thread.has_slot = True
        try:
            yield
        finally:
            _this_thread.has_slot = False


async def _run_on(executor: Executor, work: Callable[[], T]) -> T:
    def run() -> T:
        try:
            return work()
        finally:
            release_connection()

    return await asyncio.get_running_loop().run_in_executor(executor, run)


def release_connection() -> None:
    """Give this thread's connection back to the pool. SQLite's stays open, with its page cache."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()


def atomic_with_retry(change: Callable[P, T]) -> Callable[P, T]:
    """Make a change in one transaction, and again if PostgreSQL rolls it back to end a deadlock.

    A withdrawal finds the rows to lock as it follows citations, so no order of locks rules one
    out. `change` must leave its arguments fit for a second run.
    """
    attempt = transaction.atomic(change)

    @wraps(change)
    def make(*args: P.args, **kwargs: P.kwargs) -> T:
        # An enclosing transaction would keep its locks, so only the outermost can start again.
        for _ in range(0 if connection.in_atomic_block else DEADLOCK_RETRIES):
            try:
                return attempt(*args, **kwargs)
            except OperationalError as error:
                if getattr(error.__cause__, "sqlstate", None) != DEADLOCK_SQLSTATE:
                    raise
        return attempt(*args, **kwargs)

    return make


def wait_for_writers(*models: type[Model]) -> bool:
    """Wait briefly for whoever is writing to these tables now, and say whether anyone can be.

    On PostgreSQL, a row with a lower id may be committed after one with a higher.
    """
    if connection.vendor != "postgresql":
        return False

    def list_writers() -> set[tuple[str]]:
        with connection.cursor() as cursor:
            cursor.execute(_WRITERS, [[model._meta.db_table for model in models]])
            return set(cursor.fetchall())

    writers, deadline = list_writers(), time.monotonic() + WRITERS_PATIENCE_SECONDS
    while writers and time.monotonic() < deadline:
        time.sleep(WRITERS_PATIENCE_SECONDS / 100)
        writers &= list_writers()
    return True


@contextmanager
def brief_transaction() -> Iterator[None]:
    """A transaction that afterwards leaves SQLite's one writer to others for a moment."""
    started = time.monotonic()
    with transaction.atomic():
        yield
    time.sleep(min(time.monotonic() - started, LONGEST_PAUSE_SECONDS))


def in_batches(values: Iterable[T], size: int = BATCH_ROWS) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch
