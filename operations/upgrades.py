"""Back up a database before an upgrade, and refuse one that a newer version has migrated."""

import sys

from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.db.migrations.recorder import MigrationRecorder

from exchange.archives.file_format import TooNew
from operations.backups.create import choose_path, write_backup
from operations.backups.metadata import find_known_migrations
from turns.errors import Refused

BACKUP_LABEL = "before-upgrade"


def refuse_newer_database() -> None:
    """Raise if a later version has migrated the database, since this one could damage it."""
    try:
        find_known_migrations(MigrationRecorder(connection).applied_migrations(), what="database")
    except TooNew as refusal:
        raise CommandError(
            f"{refusal} To stay on this version, `hearsay restore` a backup from before the "
            "upgrade. Nothing was changed."
        ) from refusal


def back_up_before_upgrade() -> None:
    """Back up a SQLite database that has been in use, or raise so that it isn't migrated."""
    if connection.vendor != "sqlite" or not MigrationRecorder(connection).applied_migrations():
        return
    print("Backing up the database before its upgrade...", file=sys.stderr)
    try:
        path = choose_path(BACKUP_LABEL)
        write_backup(path)
    except (Refused, OSError, DatabaseError) as error:
        raise CommandError(
            f"The database was not upgraded, because it could not be backed up first: {error}"
        ) from error
    print(f"The backup is {path}", file=sys.stderr)
