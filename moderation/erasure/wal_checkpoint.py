"""Clear what is left of erased rows from SQLite's main file and write-ahead log."""

from datetime import timedelta
from uuid import UUID

from django.db import OperationalError, connection

from turns import jobs

SHRED = "shred"
# Writers wait for as long as the checkpoint waits for readers.
PATIENCE_MS = 200
RETRY_AFTER = timedelta(seconds=5)
# `secure_delete` zeroes a deleted row, but not a copy that was left when the row changed pages.
# Only a rewrite removes those, and writers wait for it.
LARGEST_REWRITE_BYTES = 50_000_000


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
        size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
        [size_bytes] = cursor.execute(size).fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        try:
            if size_bytes <= LARGEST_REWRITE_BYTES:
                cursor.execute("VACUUM")
            is_busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        except OperationalError:
            return False  # Another connection is writing.
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_ms}")
    return not is_busy
