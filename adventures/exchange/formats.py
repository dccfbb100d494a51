"""Telling a file's format from its content. Its name plays no part."""

from collections.abc import Callable, Sequence

from adventures.exchange import limits
from adventures.exchange.archives.reading import read_archive
from adventures.exchange.bundles import Bundle
from adventures.exchange.chats.plain import read_story
from adventures.exchange.chats.tavern import read_chat
from adventures.exchange.errors import BadFile
from adventures.exchange.readers.charx import read_charx
from adventures.exchange.readers.documents import read_json
from adventures.exchange.readers.pictures import read_picture
from adventures.exchange.readers.spreadsheets import read_spreadsheet
from adventures.exchange.uploads import Upload

# Returns None for a file of another format, and raises `BadFile` for a bad one of its own.
Reader = Callable[[Upload], Bundle | None]

# For files whose `archive` is set. An archive that none of them knows is a folder of files.
ARCHIVE_READERS: Sequence[Reader] = (read_charx,)
# For the rest, surest first: pictures, JSON lines, JSON, spreadsheets, plain text.
READERS: Sequence[Reader] = (
    read_archive,
    read_picture,
    read_chat,
    read_json,
    read_spreadsheet,
    read_story,
)


def read_upload(upload: Upload) -> Bundle | None:
    """Return what the file holds, or None if it is an archive of other files."""
    limits.check_size(upload.size, limits.FILE_LIMIT_MB, "The file")
    if not upload.size:
        raise BadFile("The file is empty.")
    for read in ARCHIVE_READERS if upload.archive else READERS:
        if bundle := read(upload):
            return bundle
    if upload.archive:
        return None
    raise BadFile("The file is in no format that Hearsay knows.")
