"""Write a backup."""

from itertools import count
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils import timezone

from exchange.archives.file_format import Table, encode_value, write_tables
from exchange.archives.writing import read_snapshot
from operations.backups.metadata import Header, build_models, find_known_migrations, read_last_id
from operations.private_files import create_private_file
from turns.errors import Refused

SUFFIX = ".hearsay-backup"
KEPT_LABEL = "before-restore"
FETCH_ROWS = 500
# A session's key would sign in whoever reads the file.
LEFT_EMPTY = {"django_session"}


class NothingToBackUp(Refused):
    def __init__(self) -> None:
        super().__init__("There is nothing to back up yet. Check HEARSAY_DATA_DIR or DATABASE_URL.")


def choose_path(label: str, folder: Path | None = None) -> Path:
    """Return an unused name that tells the time, by default in the data folder's `backups`."""
    if folder is None:
        folder = settings.DATA_DIR / "backups"
        folder.mkdir(mode=0o700, exist_ok=True)
    stem = f"{label}-{timezone.now():%Y%m%d-%H%M%S}"
    paths = (folder / f"{stem}{f'-{n}' if n > 1 else ''}{SUFFIX}" for n in count(1))
    return next(path for path in paths if not path.exists())


def write_backup(path: Path, *, overwrite: bool = False) -> int:
    """Write the database as it is at this moment, migrated or not. Return the number of rows."""
    with create_private_file(path, overwrite=overwrite) as file, read_snapshot():
        migrations = find_known_migrations(
            MigrationRecorder(connection).applied_migrations(), what="database"
        )
        if not migrations:
            raise NothingToBackUp
        models = build_models(migrations)
        last_ids = {name: read_last_id(model) for name, model in models.items()}
        header = Header(made_at=timezone.now(), migrations=migrations, last_ids=last_ids)
        tables = (_read_table(model) for _, model in sorted(models.items()))
        return write_tables(file, header.model_dump(mode="json"), tables)


def back_up_before_restore() -> Path | None:
    """Back up what a restore is about to replace, if there is anything, and say where."""
    path = choose_path(KEPT_LABEL)
    try:
        write_backup(path)
    except NothingToBackUp:
        return None
    return path


def _read_table(model: type[Model]) -> Table:
    name = model._meta.db_table
    columns = [field.attname for field in model._meta.concrete_fields if not field.generated]
    rows = model._base_manager.none() if name in LEFT_EMPTY else model._base_manager.order_by("pk")
    values = rows.values_list(*columns).iterator(FETCH_ROWS)
    return Table(name, columns, ([encode_value(value) for value in row] for row in values))
