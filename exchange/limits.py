"""Limits on an import, all well above real files, and the error that refuses a file."""

from personas.portraits import LARGE_LIMIT_MB
from turns.errors import Refused

MB = 2**20
FILE_LIMIT_MB = 500
# What is read into memory whole: a text, a picture, or one member of an archive.
DOCUMENT_LIMIT_MB = 128
PORTRAIT_LIMIT_MB = LARGE_LIMIT_MB
UNPACKED_LIMIT_MB = 1_000
MEMBERS_LIMIT = 20_000
FILES_LIMIT = 1_000
ENTRIES_LIMIT = 50_000
LINES_LIMIT = 2_000_000
VALUES_LIMIT = 5_000_000
NESTING_LIMIT = 64


def check_size(size_bytes: int, limit_mb: int, what: str) -> None:
    if size_bytes > limit_mb * MB:
        raise BadFile(f"{what} is larger than the limit of {limit_mb:,} MB.")


def check_count(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise BadFile(f"The file holds more than the limit of {limit:,} {what}.")


def check_lines(text: str) -> None:
    """Call it before splitting a text: a short line takes many times its length in memory."""
    check_count(text.count("\n"), LINES_LIMIT, "lines")


class BadFile(Refused):
    """A file can't be imported. The message gives the cause, and the place if there is one."""

    code = "bad_file"

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(f"{cause.removesuffix('.')} ({place})." if place else cause)
        self.cause, self.place = cause, place
