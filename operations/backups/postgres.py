"""Replacing a PostgreSQL database's tables in one transaction."""

import time
from collections.abc import Callable
from pathlib import Path

from django.db import connection, transaction
from django.db.migrations.recorder import MigrationRecorder

from operations.backups.create import back_up_before_restore
from operations.backups.metadata import build_models, find_known_migrations
from operations.database import check_connection
from turns.errors import Conflict

# The server lists a connection for a moment after it has closed.
LINGER_SECONDS = 2
POLL_SECONDS = 0.1


def replace_database(load: Callable[[], None]) -> Path | None:
    """Replace Hearsay's tables with those that `load` makes. Return where the old are kept."""
    check_connection()
    _require_no_other_clients()
    kept = back_up_before_restore()
    with transaction.atomic():
        _drop_tables()
        load()
    return kept


def _require_no_other_clients() -> None:
    """Refuse beside a server on another machine or data folder, whose lock file isn't ours."""
    import psycopg  # Slow to import, and not needed on SQLite.

    connection.close()
    connection.close_pool()  # type: ignore[attr-defined]
    deadline = time.monotonic() + LINGER_SECONDS
    with psycopg.connect(**connection.get_connection_params(), autocommit=True) as watcher:
        while watcher.execute(
            "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() "
            "AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
        ).fetchone():
            if time.monotonic() > deadline:
                raise Conflict(
                    "Something else is connected to the database. "
                    "Stop every Hearsay server and worker, and close other clients."
                )
            time.sleep(POLL_SECONDS)


def _drop_tables() -> None:
    """Drop what the migrations made, and leave whatever else shares the database."""
    recorder = MigrationRecorder(connection)
    migrations = find_known_migrations(recorder.applied_migrations(), what="database")
    names = [*build_models(migrations), recorder.Migration._meta.db_table]
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE IF EXISTS {', '.join(map(connection.ops.quote_name, names))}")
