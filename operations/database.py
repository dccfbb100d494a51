"""Check the database connection and apply migrations, one process at a time."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock, Timeout

from adventures.samples.install import install_sample_world
from operations import process_registry, upgrades
from turns.database import release_connection

UPGRADE_REFUSAL = "The database needs an upgrade. Stop the running server first, and any workers."


def prepare_database() -> None:
    """Migrate a new or older database. Refuse to do so under a running server."""
    with hold_setup_lock():
        if has_pending_migrations():
            with hold_server_lock(UPGRADE_REFUSAL):
                migrate()


@contextmanager
def serve_database(role: process_registry.Role) -> Iterator[None]:
    """Prepare the database, and keep migrations and rival servers away until the block ends."""
    with ExitStack() as serving:
        with hold_setup_lock():
            if role == process_registry.Role.WHOLE:
                refusal = f"Hearsay is already running on the data folder {settings.DATA_DIR}."
                serving.enter_context(hold_server_lock(refusal))
            if has_pending_migrations():
                migrate()
            else:
                install_sample_world()
            if connection.vendor == "postgresql":
                serving.enter_context(process_registry.join(role))
        release_connection()
        yield


@contextmanager
def hold_setup_lock() -> Iterator[None]:
    with ExitStack() as locks:
        locks.enter_context(FileLock(settings.DATA_DIR / "setup.lock"))
        if connection.vendor == "postgresql":
            check_connection()
            locks.enter_context(process_registry.hold_setup_lock())
        yield


@contextmanager
def hold_server_lock(refusal: str) -> Iterator[None]:
    # The system releases a killed process's lock, so it is never stale.
    lock = FileLock(settings.DATA_DIR / "server.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CommandError(refusal) from None
    try:
        yield
    finally:
        lock.release()


def has_pending_migrations() -> bool:
    check_connection()
    upgrades.refuse_newer_database()
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))


def migrate() -> None:
    if process_registry.count_processes():
        raise CommandError(UPGRADE_REFUSAL)
    upgrades.back_up_before_upgrade()
    print("Preparing the database...", file=sys.stderr)
    call_command("migrate", interactive=False, verbosity=0)
    install_sample_world()


def check_connection() -> None:
    """Raise a one-line CommandError unless the database can be opened."""
    if connection.vendor == "postgresql":
        check_postgres()
    else:
        check_sqlite(Path(connection.settings_dict["NAME"]))


def check_postgres() -> None:
    import psycopg  # Slow to import, and not needed on SQLite.

    try:
        # Not through the pool, which would retry until its timeout and then hide the cause.
        psycopg.connect(**connection.get_connection_params()).close()
    except psycopg.Error as error:
        cause = str(error).partition("\n")[0]
        raise CommandError(f"Can't reach the database in DATABASE_URL: {cause}") from error


def check_sqlite(path: Path) -> None:
    try:
        # The file holds stories and keys, and its folder may be open to other users. An existing
        # one is left alone: closing any handle to it would drop this process's SQLite locks.
        if not path.exists():
            path.touch(mode=0o600)
        connection.ensure_connection()
    except (OSError, DatabaseError) as error:
        raise CommandError(f"Can't open the database {path}: {error}") from error
