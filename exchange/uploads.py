"""Read an uploaded file as bytes, text, JSON or a ZIP archive.

A ZIP is never unpacked to a path, so no member's name can reach outside it.
"""

import lzma
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from hashlib import file_digest
from pathlib import PurePosixPath, PureWindowsPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from zipfile import ZIP_BZIP2, ZIP_LZMA, BadZipFile, ZipFile, ZipInfo, is_zipfile

from exchange import limits
from exchange.decoding import clean_text, decode, parse_json
from exchange.limits import BadFile

HEAD_BYTES = 16
JPEG_SIGNATURE = b"\xff\xd8\xff"

# What the standard library raises for one kind of damage or another.
_DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)
_ENCRYPTED_FLAG = 1
# What operating systems slip into a zipped folder.
_SYSTEM_FILES = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
# Begins each entry of a table of contents. ZIPs inside a ZIP add theirs, hence the margin.
_ENTRY_MARK = b"PK\x01\x02"
_MARKS_PER_MEMBER = 5
# Of bzip2 and LZMA, `zipfile` unpacks all that it reads at once, and a kilobyte can be a gigabyte.
_SMALL_READ_BYTES = 64


class Upload:
    """Each view is made once, and raises `BadFile` if the file is damaged or too large for it."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name, self.file = clean_text(name), file
        self.size = file.seek(0, os.SEEK_END)
        # Of reading it as text.
        self.warnings: list[str] = []

    @property
    def title(self) -> str:
        """The file's name, without folders or extension."""
        return PureWindowsPath(self.name).stem.strip()

    @cached_property
    def head(self) -> bytes:
        self.file.seek(0)
        return self.file.read(HEAD_BYTES)

    @cached_property
    def digest(self) -> str:
        self.file.seek(0)
        return file_digest(self.file, "sha256").hexdigest()  # type: ignore[call-overload]

    @cached_property
    def archive(self) -> ZipFile | None:
        """The ZIP archive that the file is, or that follows a JPEG in it."""
        is_zip = self.head.startswith((b"PK\x03\x04", b"PK\x05\x06"))
        if is_zip or (self.head.startswith(JPEG_SIGNATURE) and is_zipfile(self.file)):
            return open_zip(self.file)
        return None

    @cached_property
    def text(self) -> str:
        text, self.warnings = decode(self.read())
        return text

    @cached_property
    def json(self) -> Any:
        return parse_json(self.text)

    def read(self) -> bytes:
        limits.check_size(self.size, limits.DOCUMENT_LIMIT_MB, "The file")
        self.file.seek(0)
        return self.file.read()


def open_zip(file: IO[bytes]) -> ZipFile:
    # `ZipFile` builds its whole table at once, in many times the memory of the file.
    file.seek(0)
    marks = sum(piece.count(_ENTRY_MARK) for piece in iter(partial(file.read, limits.MB), b""))
    limits.check_count(marks // _MARKS_PER_MEMBER, limits.MEMBERS_LIMIT, "archived files")
    try:
        archive = ZipFile(file)
    except _DAMAGE as error:
        raise BadFile("The ZIP archive is cut off or damaged.", "its table of contents") from error
    members = archive.infolist()
    limits.check_count(len(members), limits.MEMBERS_LIMIT, "archived files")
    unpacked = sum(member.file_size for member in members)
    limits.check_size(unpacked, limits.UNPACKED_LIMIT_MB, "Unpacked, the archive")
    return archive


def list_files(archive: ZipFile) -> list[ZipInfo]:
    members = [
        member
        for member in archive.infolist()
        if member.filename
        and not member.is_dir()
        and _SYSTEM_FILES.isdisjoint(PurePosixPath(member.filename.lower()).parts)
    ]
    limits.check_count(len(members), limits.FILES_LIMIT, "files")
    if not members:
        raise BadFile("The ZIP archive holds no files.")
    return members


@contextmanager
def open_member(archive: ZipFile, member: ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise BadFile("The archive is locked with a password.", member.filename)
    try:
        with archive.open(member) as stream:
            if member.compress_type not in (ZIP_BZIP2, ZIP_LZMA):
                yield stream
                return
            stream.MIN_READ_SIZE = _SMALL_READ_BYTES  # type: ignore[attr-defined]
            with SpooledTemporaryFile(limits.MB) as copy:
                shutil.copyfileobj(stream, copy, _SMALL_READ_BYTES)
                copy.seek(0)
                yield copy
    except _DAMAGE as error:
        raise BadFile("The ZIP archive is damaged.", member.filename) from error


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    limits.check_size(member.file_size, limits.DOCUMENT_LIMIT_MB, f"Unpacked, {member.filename}")
    with open_member(archive, member) as stream:
        # Naming the size keeps a member that lies about it from being unpacked any further.
        return stream.read(member.file_size)
