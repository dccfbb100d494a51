"""Replace the database with a backup from this or an older version, wholly or not at all."""

from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO

from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.core.exceptions import ValidationError
from django.core.management.sql import emit_post_migrate_signal
from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model
from filelock import FileLock

from exchange.archives.file_format import Damaged, Reader, Table, decode_value
from operations.backups import postgres, sqlite
from operations.backups.metadata import Header, MigrationKey, build_models, read_header, set_last_id
from operations.database import hold_server_lock
from turns.database import in_batches
from turns.errors import Refused


def check_tables(file: IO[bytes], header: Header) -> int:
    """Read the file to its end, refuse it unless it is whole, and return its number of rows."""
    counts = {table.name: sum(1 for _ in table.rows) for table in Reader(file).read_tables()}
    if odd := counts.keys() ^ build_models(header.migrations).keys():
        raise Damaged(f"its tables don't match its version, starting with {min(odd)!r}")
    return sum(counts.values())


def load_backup(file: IO[bytes], header: Header) -> None:
    """Make the tables as the backup knew them, fill them, and then migrate them to today's."""
    _migrate(header.migrations)
    models = build_models(header.migrations)
    with connection.constraint_checks_disabled(), transaction.atomic():
        for table in Reader(file).read_tables():
            _fill(models[table.name], table)
            set_last_id(models[table.name], header.last_ids.get(table.name, 0))
        connection.check_constraints()
    _migrate(MigrationLoader(None).graph.nodes)
    # This gives the models that are newer than the backup their permissions.
    emit_post_migrate_signal(verbosity=0, interactive=False, db=DEFAULT_DB_ALIAS)
    ContentType.objects.clear_cache()


def _migrate(wanted: Container[MigrationKey]) -> None:
    def settle_constraints(*_: object) -> None:
        # PostgreSQL won't alter a table whose checks are still deferred in the same transaction.
        if connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle_constraints)
    leaves = executor.loader.graph.leaf_nodes()
    pending = executor.migration_plan(leaves)
    plan = [step for step in pending if (step[0].app_label, step[0].name) in wanted]
    executor.migrate(leaves, plan)


def _fill(model: type[Model], table: Table) -> None:
    """Insert in SQL, since the ORM would stamp each `auto_now` column afresh."""
    database = connections[DEFAULT_DB_ALIAS]  # Every value needs it, and the proxy is slow.
    quote = database.ops.quote_name
    by_column = {field.attname: field for field in model._meta.concrete_fields}
    try:
        fields = [by_column[column] for column in table.columns]
        columns = ", ".join(quote(str(field.column)) for field in fields)
        slots = ", ".join("%s" for _ in fields)
        insert = f"INSERT INTO {quote(table.name)} ({columns}) VALUES ({slots})"
        rows = (
            [
                field.get_db_prep_save(decode_value(field, value), database)
                for field, value in zip(fields, row, strict=True)
            ]
            for row in table.rows
        )
        with database.cursor() as cursor:
            # A migration may have put in rows that the backup has too.
            cursor.execute(f"DELETE FROM {quote(table.name)}")
            for batch in in_batches(rows):
                cursor.executemany(insert, batch)
    except (KeyError, OverflowError, TypeError, ValidationError, ValueError) as error:
        raise Damaged(f"the table {table.name} doesn't fit its columns ({error})") from error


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
