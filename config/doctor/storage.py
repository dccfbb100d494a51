"""The database and the disk."""

import shutil
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError
from django.db import DatabaseError, connection

from config.database import check_connection, has_pending_migrations
from config.doctor.findings import Finding, Health
from config.upgrades import refuse_newer_database

OLDEST_PGVECTOR = (0, 8)
MB = 1_000_000
LEAST_FREE_BYTES = 100 * MB
COMFORTABLE_FREE_BYTES = 1000 * MB
# A restore builds one beside the database, and backs up the database too.
SPARE_COPIES = 2


def check_database() -> Finding:
    path = _get_sqlite_path()
    if path and not path.exists():
        return Finding(
            Health.WARNING,
            f"There is no database in {path.parent} yet.",
            "`hearsay serve` makes one. If you have one, set HEARSAY_DATA_DIR or DATABASE_URL.",
        )
    try:
        check_connection()
        return (None if path else _find_pgvector_fault()) or _check_migrations(path)
    except (CommandError, DatabaseError) as error:
        return Finding(
            Health.FAILED,
            str(error).partition("\n")[0],
            "Check the file's permissions. If it is damaged, `hearsay restore` a backup."
            if path
            else "Start PostgreSQL, and check the host, name, user and password in DATABASE_URL.",
        )


def check_disk() -> Finding:
    free = shutil.disk_usage(settings.DATA_DIR).free
    path = _get_sqlite_path()
    size = path.stat().st_size if path and path.exists() else 0
    fact = f"{free // MB:,} MB are free in {settings.DATA_DIR}."
    wanted = COMFORTABLE_FREE_BYTES + SPARE_COPIES * size
    if free >= wanted:
        return Finding(Health.OK, fact)
    return Finding(
        Health.FAILED if free < LEAST_FREE_BYTES else Health.WARNING,
        fact,
        f"Make room for {wanted // MB:,} MB. Nothing deletes the old files in its `backups`.",
    )


def _get_sqlite_path() -> Path | None:
    return Path(connection.settings_dict["NAME"]) if connection.vendor == "sqlite" else None


def _check_migrations(path: Path | None) -> Finding:
    try:
        refuse_newer_database()
    except CommandError as refusal:
        return Finding(Health.FAILED, "The database is newer than this Hearsay.", str(refusal))
    if has_pending_migrations():
        return Finding(
            Health.FAILED,
            "The database has migrations pending.",
            "Stop every Hearsay process, and then run `hearsay migrate` or `hearsay serve`.",
        )
    return Finding(Health.OK, f"{path or 'PostgreSQL has pgvector, and'} is up to date.")


def _find_pgvector_fault() -> Finding | None:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT coalesce(installed_version, default_version) "
            "FROM pg_available_extensions WHERE name = 'vector'"
        )
        [version] = cursor.fetchone() or [""]
    if version and tuple(map(int, version.split(".")[:2])) >= OLDEST_PGVECTOR:
        return None
    return Finding(
        Health.FAILED,
        f"PostgreSQL has pgvector {version}." if version else "PostgreSQL has no pgvector.",
        "Install pgvector 0.8 or later on its server. Then have a superuser run "
        + ("ALTER EXTENSION vector UPDATE." if version else "CREATE EXTENSION vector."),
    )
