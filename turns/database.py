"""Threads for database work: some for play's short units, and others for long work."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import connection

DATABASE_THREADS = 4
# More would end no sooner, and each takes the processor and SQLite's one writer from play.
LONG_WORK_THREADS = 2

P = ParamSpec("P")
T = TypeVar("T")

# Django's own sync_to_async would queue every player's work on one thread.
_executor = ThreadPoolExecutor(DATABASE_THREADS, thread_name_prefix="database")
_long_executor = ThreadPoolExecutor(LONG_WORK_THREADS, thread_name_prefix="long-work")
_long_work_slots = threading.Semaphore(LONG_WORK_THREADS)
_this_thread = threading.local()


async def run_unit(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` off the event loop. No pooled connection is held once it returns."""
    return await _run_on(_executor, partial(work, *args, **kwargs))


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
