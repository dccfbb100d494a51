"""A file that someone brought, seen in whichever way a reader asks for."""

import os
from functools import cached_property
from hashlib import file_digest
from pathlib import PureWindowsPath
from typing import IO, Any
from zipfile import ZipFile, is_zipfile

from adventures.exchange import limits
from adventures.exchange.decoding import clean_text, decode_text, parse_json
from adventures.exchange.zips import open_zip

HEAD_BYTES = 16
JPEG_SIGNATURE = b"\xff\xd8\xff"


class Upload:
    """Each view is made once, and raises `BadFile` if the file is damaged or too large for it."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name, self.file = clean_text(name), file
        self.size = file.seek(0, os.SEEK_END)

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
        return decode_text(self.read())

    @cached_property
    def json(self) -> Any:
        return parse_json(self.text)

    def read(self) -> bytes:
        limits.check_size(self.size, limits.DOCUMENT_LIMIT_MB, "The file")
        self.file.seek(0)
        return self.file.read()
