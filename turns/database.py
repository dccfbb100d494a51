"""Database work for async code, in short units on threads of its own."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import connection

DATABASE_THREADS = 4

P = ParamSpec("P")
T = TypeVar("T")

# Django's own sync_to_async would queue every player's work on one thread.
_executor = ThreadPoolExecutor(DATABASE_THREADS, thread_name_prefix="database")


async def run_unit(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run `work` off the event loop. No pooled connection is held once it returns."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        finally:
            release_connection()

    return await asyncio.get_running_loop().run_in_executor(_executor, run)


def release_connection() -> None:
    """Give this thread's connection back to the pool. SQLite's stays open, with its page cache."""
    if connection.vendor != "sqlite" and not connection.in_atomic_block:
        connection.close()
