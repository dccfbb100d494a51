"""Replacing a SQLite database: the new one is built beside it, and copied in as one change."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from django.db import DatabaseError, connection

from adventures.exchange.archives.container import TooNew
from config.backups.writing import KEPT_LABEL, choose_path, keep_backup
from config.environment import SQLITE_BUSY_TIMEOUT_SECONDS


def replace_database(load: Callable[[], None]) -> Path | None:
    """Replace the database with what `load` makes of an empty one. Return where the old is kept."""
    live = Path(connection.settings_dict["NAME"])
    workshop = live.with_name("restoring")
    shutil.rmtree(workshop, ignore_errors=True)  # A restore that was killed leaves it behind.
    workshop.mkdir(mode=0o700)
    try:
        _build(workshop / live.name, load)
        kept = _keep(live) if live.exists() else None
        connection.close()
        live.touch(mode=0o600)
        _copy(workshop / live.name, live)
    finally:
        shutil.rmtree(workshop)
    return kept


def _build(path: Path, load: Callable[[], None]) -> None:
    # Migrations work on the default connection, so it is that one which must look elsewhere.
    live = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = str(path)
    try:
        load()
    finally:
        connection.close()
        connection.settings_dict["NAME"] = live


def _keep(live: Path) -> Path | None:
    try:
        return keep_backup()
    except (DatabaseError, TooNew, ValueError):
        # A database that can't be read is the usual reason to restore. Its files move as they are.
        connection.close()
        folder = choose_path(KEPT_LABEL).with_suffix("")
        folder.mkdir(mode=0o700)
        for file in sorted(live.parent.glob(f"{live.name}*")):
            shutil.move(file, folder)
        return folder


def _copy(source: Path, target: Path) -> None:
    """Copy in one transaction. A rename would leave the old write-ahead log beside the new file."""
    with (
        connection.wrap_database_errors,
        closing(sqlite3.connect(source)) as new,
        closing(sqlite3.connect(target, timeout=SQLITE_BUSY_TIMEOUT_SECONDS)) as old,
    ):
        new.backup(old)
