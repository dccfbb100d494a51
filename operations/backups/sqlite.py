"""Replacing a SQLite database: the new one is built beside it, and copied in as one change."""

import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from django.db import DatabaseError, connection

from exchange.archives.file_format import TooNew
from operations.backups.create import KEPT_LABEL, back_up_before_restore, choose_path


def replace_database(load: Callable[[], None]) -> Path | None:
    """Replace the database with what `load` makes of an empty one. Return where the old is kept."""
    live = Path(connection.settings_dict["NAME"])
    workshop = live.with_name("restoring")
    shutil.rmtree(workshop, ignore_errors=True)  # A restore that was killed leaves it behind.
    workshop.mkdir(mode=0o700)
    try:
        _build(workshop / live.name, load)
        kept = _save_old_database(live) if live.exists() else None
        connection.close()
        live.touch(mode=0o600)
        _copy(workshop / live.name, live)
    finally:
        shutil.rmtree(workshop)
    return kept


def _build(path: Path, load: Callable[[], None]) -> None:
    # Migrations use the default connection, so point it at the new file meanwhile.
    live = connection.settings_dict["NAME"]
    connection.close()
    connection.settings_dict["NAME"] = str(path)
    try:
        load()
    finally:
        connection.close()
        connection.settings_dict["NAME"] = live


def _save_old_database(live: Path) -> Path | None:
    try:
        return back_up_before_restore()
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
    timeout = connection.settings_dict["OPTIONS"]["timeout"]
    with (
        connection.wrap_database_errors,
        closing(sqlite3.connect(source)) as new,
        closing(sqlite3.connect(target, timeout=timeout)) as old,
    ):
        new.backup(old)
