from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Make every query in the block see the database at one moment, without holding up writers."""
    if connection.in_atomic_block:
        yield  # The caller's transaction has settled what is seen.
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            _execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        # Not atomic(), which takes SQLite's one write lock as it begins.
        _execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
