"""Transactions that a player is waiting for."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction

DEADLOCK_SQLSTATE = "40P01"
DEADLOCK_RETRIES = 3

P = ParamSpec("P")
T = TypeVar("T")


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
