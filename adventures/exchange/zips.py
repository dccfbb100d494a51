"""Reading ZIP archives. Nothing is ever unpacked to a path, so no name can leave the archive."""

import lzma
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from adventures.exchange import limits
from adventures.exchange.errors import BadFile

# What the standard library raises for one kind of damage or another.
_DAMAGE = (BadZipFile, EOFError, OSError, RuntimeError, ValueError, lzma.LZMAError, zlib.error)
_ENCRYPTED_FLAG = 1


def open_zip(file: IO[bytes]) -> ZipFile:
    try:
        archive = ZipFile(file)
    except _DAMAGE as error:
        raise BadFile("The ZIP archive is cut off or damaged.", "its table of contents") from error
    members = archive.infolist()
    limits.check_count(len(members), limits.MEMBERS_LIMIT, "archived files")
    unpacked = sum(member.file_size for member in members)
    limits.check_size(unpacked, limits.UNPACKED_LIMIT_MB, "Unpacked, the archive")
    return archive


@contextmanager
def open_member(archive: ZipFile, member: ZipInfo) -> Iterator[IO[bytes]]:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise BadFile("The archive is locked with a password.", member.filename)
    try:
        with archive.open(member) as stream:
            yield stream
    except _DAMAGE as error:
        raise BadFile("The ZIP archive is damaged.", member.filename) from error


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    limits.check_size(member.file_size, limits.DOCUMENT_LIMIT_MB, f"Unpacked, {member.filename}")
    with open_member(archive, member) as stream:
        # Naming the size keeps a member that lies about it from being unpacked any further.
        return stream.read(member.file_size)
