"""Putting a backup in place of the database, wholly or not at all."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock

from config.backups import postgres, sqlite
from config.backups.header import read_header
from config.backups.loading import check_tables, load_backup
from config.database import hold_server_lock
from turns.errors import Refused


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    rows: int
    kept: Path | None


def restore_backup(path: Path) -> Restored:
    engine = postgres if connection.vendor == "postgresql" else sqlite
    try:
        with path.open("rb") as file:
            header = read_header(file)
            rows = check_tables(file, header)
            with (
                FileLock(settings.DATA_DIR / "setup.lock"),
                hold_server_lock("Hearsay is running. Stop it before you restore a backup."),
            ):
                kept = engine.replace_database(lambda: load_backup(file, header))
    except OSError as error:
        raise Refused(f"Can't use {error.filename or path}: {error.strerror}.") from error
    except DatabaseError as error:
        cause = str(error).partition("\n")[0]
        raise Refused(f"The database refused the backup, and is as it was: {cause}") from error
    return Restored(header.made_at, rows, kept)
