"""The file format of archives and backups: JSON lines in gzip, written and read as a stream.

{"format": ..., "version": ...}      the header
{"table": ..., "columns": [...]}     a table, and after it each of its rows as a list
{"rows": ...}                        the end, with the number of rows in all
"""

import gzip
import json
import zlib
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from typing import IO, Any
from uuid import UUID

import numpy as np
from django.db.models import BinaryField, Field

from memory.models.vectors import STORED_FLOAT, HalfVectorField
from turns.errors import Refused

# Higher levels take several times as long, to save about a fifth.
COMPRESSION_LEVEL = 3
LINE_LIMIT_MB = 64
ARCHIVE_FORMAT = "hearsay-archive"
BACKUP_FORMAT = "hearsay-backup"


class Damaged(Refused):
    code = "damaged"

    def __init__(self, cause: str) -> None:
        super().__init__(f"The file is damaged: {cause}.")


class TooNew(Refused):
    code = "too_new"

    def __init__(self, what: str, sign: str) -> None:
        super().__init__(
            f"This {what} comes from a newer version of Hearsay ({sign}). Upgrade Hearsay first."
        )


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    rows: Iterable[list[Any]]


def write_tables(file: IO[bytes], header: dict[str, Any], tables: Iterable[Table]) -> int:
    """Write a whole file, and return its number of rows."""
    count = 0
    with gzip.GzipFile("", "wb", COMPRESSION_LEVEL, file) as packed:

        def write(line: object) -> None:
            packed.write(json.dumps(line, separators=(",", ":")).encode() + b"\n")

        write(header)
        for table in tables:
            write({"table": table.name, "columns": table.columns})
            for row in table.rows:
                write(row)
                count += 1
        write({"rows": count})
    return count


def read_format(file: IO[bytes]) -> str | None:
    """Return the format that a file claims, or None if it is no such file."""
    try:
        name = Reader(file).header.get("format")
    except Refused:
        return None
    return name if isinstance(name, str) else None


class Reader:
    """Reads a file from its start. It is known to be whole only once every table has been read."""

    def __init__(self, file: IO[bytes], *, unpacked_limit_mb: int | None = None) -> None:
        file.seek(0)
        self._unpacked = gzip.GzipFile(mode="rb", fileobj=file)
        self._limit_mb = unpacked_limit_mb
        self._bytes = self._rows = self.line_number = 0
        self._advance()
        if not isinstance(self._line, dict):
            raise Damaged("it has no header")
        self.header: dict[str, Any] = self._line

    def read_tables(self) -> Iterator[Table]:
        self._advance()
        while True:
            match self._line:
                case {"table": str(name), "columns": list(columns)} if all(
                    isinstance(column, str) for column in columns
                ):
                    rows = self._read_rows(len(columns))
                    yield Table(name, columns, rows)
                    for _ in rows:  # Whatever the caller left unread.
                        pass
                case {"rows": count} if count == self._rows:
                    break
                case _:
                    raise Damaged(f"line {self.line_number:,} is out of place")
        # gzip compares its checksum only on reaching the end.
        with self._unpacking():
            if self._unpacked.read(1):
                raise Damaged("it goes on after its end")

    def _read_rows(self, width: int) -> Iterator[list[Any]]:
        self._advance()
        while isinstance(self._line, list) and len(self._line) == width:
            self._rows += 1
            yield self._line
            self._advance()

    def _advance(self) -> None:
        self.line_number += 1
        with self._unpacking():
            line = self._unpacked.readline(LINE_LIMIT_MB * 2**20)
        self._bytes += len(line)
        if self._limit_mb and self._bytes > self._limit_mb * 2**20:
            raise Refused(f"The file unpacks to more than {self._limit_mb:,} MB.")
        if not line.endswith(b"\n"):
            raise Damaged(f"line {self.line_number:,} is cut off, or over {LINE_LIMIT_MB} MB long")
        try:
            self._line: Any = json.loads(line)
        except (ValueError, RecursionError):
            raise Damaged(f"line {self.line_number:,} is not JSON") from None

    @contextmanager
    def _unpacking(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise Damaged(f"it is cut off at line {self.line_number:,}") from None
        except (gzip.BadGzipFile, zlib.error):
            raise Damaged(f"it fails its checksum by line {self.line_number:,}") from None


def encode_value(value: Any) -> Any:
    """Return a column's value as JSON, the same whichever database it came from."""
    if isinstance(value, np.ndarray):
        value = value.astype(STORED_FLOAT).tobytes()
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return f"{value.total_seconds():f}"
    return str(value) if isinstance(value, UUID | Decimal) else value


def decode_value(field: "Field[Any, Any]", value: Any) -> Any:
    """Return what `encode_value` was given, or raise ValidationError, ValueError or TypeError."""
    if value is None:
        return None
    if isinstance(field, HalfVectorField):
        return np.frombuffer(b64decode(value, validate=True), STORED_FLOAT)
    if isinstance(field, BinaryField):
        return b64decode(value, validate=True)
    return field.to_python(value)
