"""The first line of a backup."""

from datetime import datetime
from typing import IO

from pydantic import BaseModel, ValidationError

from adventures.exchange.archives.container import (
    BACKUP_FORMAT,
    Damaged,
    Reader,
    TooNew,
    read_format,
)
from config.backups.schema import MigrationKey, find_known
from turns.errors import Refused

VERSION = 1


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
    header.migrations = find_known(header.migrations, what="backup")
    return header
