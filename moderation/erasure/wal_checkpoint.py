"""Clear erased rows from SQLite's write-ahead log. `secure_delete` covers the main file."""

from datetime import timedelta
from uuid import UUID

from django.db import connection

from turns import jobs

SHRED = "shred"
# Writers wait for as long as the checkpoint waits for readers.
PATIENCE_MS = 200
RETRY_AFTER = timedelta(seconds=5)


def truncate_wal_soon(adventure_id: UUID) -> None:
    """Truncate the write-ahead log now, or queue a job to do so once nothing reads it."""
    if not truncate_wal():
        jobs.enqueue(adventure_id, SHRED, adventure_id)


def truncate_wal() -> bool:
    if connection.vendor != "sqlite":
        return True
    if connection.in_atomic_block:
        return False
    with connection.cursor() as cursor:
        [usual_ms] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        try:
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_ms}")
    return not is_busy
