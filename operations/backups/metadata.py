"""What a backup records besides its rows: its header, its migrations and each table's last id."""

from collections.abc import Collection
from datetime import datetime
from typing import IO

from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from pydantic import BaseModel, ValidationError

from exchange.archives.file_format import BACKUP_FORMAT, Damaged, Reader, TooNew, read_format
from turns.errors import Refused

# An app's label and a migration's name.
MigrationKey = tuple[str, str]

VERSION = 1


def read_last_id(model: type[Model]) -> int:
    """Return the last id given out. Its row may be gone, but an erased id must not be reused."""
    if not (field := model._meta.auto_field):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))",
                [model._meta.db_table, field.column],
            )
        else:
            cursor.execute(
                "SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table]
            )
        return cursor.fetchone()[0] or 0


def set_last_id(model: type[Model], last_id: int) -> None:
    if not (field := model._meta.auto_field):
        return
    table = model._meta.db_table
    highest = model._base_manager.order_by("-pk").values_list("pk", flat=True).first()
    if not (last_id := max(last_id, highest or 0)):
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, field.column, last_id]
            )
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last_id])


def find_known_migrations(migrations: Collection[MigrationKey], *, what: str) -> list[MigrationKey]:
    """Return the migrations as this version's graph has them, or raise `TooNew`."""
    loader = MigrationLoader(None)
    squashed = {key for migration in loader.replacements.values() for key in migration.replaces}
    if unknown := set(migrations) - loader.graph.nodes.keys() - squashed:
        raise TooNew(what, "it has the migration {}.{}".format(*max(unknown)))
    return sorted(loader.graph.nodes.keys() & set(migrations))


def build_models(migrations: list[MigrationKey]) -> dict[str, type[Model]]:
    """Return a model for each table that those migrations leave, by the table's name."""
    apps = MigrationLoader(None).project_state(migrations).apps
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.managed and not model._meta.proxy
    }


class Header(BaseModel):
    format: str = BACKUP_FORMAT
    version: int = VERSION
    made_at: datetime
    migrations: list[MigrationKey]
    last_ids: dict[str, int]


def read_header(file: IO[bytes]) -> Header:
    """Return the header of a backup that this version can restore."""
    if read_format(file) != BACKUP_FORMAT:
        raise Refused(
            "This is not a file that `hearsay backup` wrote, or its start is damaged. "
            "Worlds, adventures and cards go in through `hearsay import`."
        )
    fields = Reader(file).header
    if isinstance(version := fields.get("version"), int) and version > VERSION:
        raise TooNew("backup", f"its format is version {version}")
    try:
        header = Header.model_validate(fields)
    except ValidationError:
        raise Damaged("its header is incomplete") from None
    header.migrations = find_known_migrations(header.migrations, what="backup")
    return header
