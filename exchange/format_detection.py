"""Detect a file's format from its content, and read it. Only a script goes by its name."""

from collections.abc import Callable, Sequence

from exchange import limits
from exchange.archives.reading import read_archive
from exchange.bundles import Bundle
from exchange.limits import BadFile
from exchange.readers.charx import read_charx
from exchange.readers.json_formats import read_json
from exchange.readers.pictures import read_picture
from exchange.readers.plain_text import read_story
from exchange.readers.scripts import read_script_zip, refuse_unnamed_script
from exchange.readers.sillytavern_chats import read_chat
from exchange.readers.spreadsheets import read_spreadsheet
from exchange.readers.yaml_characters import read_yaml_character
from exchange.uploads import Upload
from prose.messages import gettext_noop

# Returns None for a file of another format, and raises `BadFile` for a bad one of its own.
Reader = Callable[[Upload], Bundle | None]

# For files whose `archive` is set. An archive that none of them knows is a folder of files.
ARCHIVE_READERS: Sequence[Reader] = (read_charx, read_script_zip)
# For the rest, most reliably detected first.
READERS: Sequence[Reader] = (
    read_archive,
    read_picture,
    read_chat,
    read_json,
    refuse_unnamed_script,
    read_yaml_character,
    read_spreadsheet,
    read_story,
)


def read_upload(upload: Upload) -> Bundle | None:
    """Return what the file holds, or None if it is an archive of other files."""
    limits.check_size(upload.size, limits.FILE_LIMIT_MB, "The file")
    if not upload.size:
        raise BadFile(gettext_noop("The file is empty."))
    for read in ARCHIVE_READERS if upload.archive else READERS:
        if bundle := read(upload):
            return bundle
    if upload.archive:
        return None
    raise BadFile(gettext_noop("The file is in no format that Hearsay knows."))
