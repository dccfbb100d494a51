"""Clearing deleted rows out of SQLite's log. `secure_delete` zeroes them in the file itself."""

from datetime import timedelta
from uuid import UUID

from django.db import connection

from turns import jobs

SHRED = "shred"
# Writers wait for as long as the checkpoint waits for readers.
PATIENCE_MS = 200
RETRY_AFTER = timedelta(seconds=5)


def shred(adventure_id: UUID) -> None:
    """Empty the log now, or else as soon as nothing is reading from it."""
    if not empty_log():
        jobs.enqueue(adventure_id, SHRED, adventure_id)


def empty_log() -> bool:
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
