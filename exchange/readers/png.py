"""Taking a PNG apart, chunk by chunk, so that a card with many assets is never held whole.

Pillow decodes every pixel to reach a text that follows them. It also loses a card that stands
past the end, in a damaged picture, or in a compressed chunk of over 1 MB.
"""

import struct
import zlib
from dataclasses import dataclass, field

from exchange import limits
from exchange.limits import BadFile
from exchange.uploads import Upload

SIGNATURE = b"\x89PNG\r\n\x1a\n"
KEYWORD_LIMIT_BYTES = 80
CHUNKS_LIMIT = 500_000
CHECKSUM_BYTES = 4
# Begins the keyword of a chunk that holds one of a V3 card's assets. Its path follows.
ASSET_PREFIX = "chara-ext-asset_"
_HEADER = struct.Struct(">I4s")
_TEXT_KINDS = (b"tEXt", b"zTXt", b"iTXt")
_PICTURE_KINDS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")


@dataclass
class Png:
    # By keyword, in lower case: the kind of chunk, and what follows the keyword.
    texts: dict[str, tuple[bytes, bytes]] = field(default_factory=dict)
    # The same PNG with nothing but its pixels.
    picture: bytearray = field(default_factory=lambda: bytearray(SIGNATURE))
    has_ended: bool = False
    # By path: where each asset's base64 begins in the file, and its length.
    assets: dict[str, tuple[int, int]] = field(default_factory=dict)


def split_png(upload: Upload, keywords: tuple[str, ...]) -> Png:
    """Collect the picture, and the texts with these keywords wherever they stand."""
    png, file = Png(), upload.file
    file.seek(len(SIGNATURE))
    for _ in range(CHUNKS_LIMIT):
        header = file.read(_HEADER.size)
        if len(header) < _HEADER.size:
            break
        length, kind = _HEADER.unpack(header)
        start = file.tell()
        keyword = file.read(min(length, KEYWORD_LIMIT_BYTES)).partition(b"\0")[0]
        name = keyword.decode("latin-1").lower()
        if kind in _TEXT_KINDS and name in keywords:
            if start + length > upload.size:
                raise BadFile(
                    "The PNG is cut off in the middle of its card.", f"byte {upload.size:,}"
                )
            limits.check_size(length, limits.DOCUMENT_LIMIT_MB, "The picture's card")
            file.seek(start)
            # An editor that appends a card leaves the older one in front of it.
            png.texts[name] = kind, file.read(length)[len(keyword) + 1 :]
        elif kind == b"tEXt" and name.startswith(ASSET_PREFIX):
            path = keyword.decode("latin-1")[len(ASSET_PREFIX) :].removeprefix(":")
            png.assets[path] = start + len(keyword) + 1, max(0, length - len(keyword) - 1)
        elif (
            kind in _PICTURE_KINDS
            and len(png.picture) + length <= limits.PORTRAIT_LIMIT_MB * limits.MB
        ):
            file.seek(start)
            png.picture += header + file.read(length + CHECKSUM_BYTES)
        png.has_ended |= kind == b"IEND"
        file.seek(start + length + CHECKSUM_BYTES)
    return png


def unpack_text(kind: bytes, body: bytes) -> bytes:
    if kind == b"zTXt":
        return _inflate(body[1:])
    if kind == b"iTXt":
        # After two bytes on compression come a language and a translated keyword.
        text = body[2:].split(b"\0", 2)[-1]
        return _inflate(text) if body.startswith(b"\1") else text
    return body


def _inflate(packed: bytes) -> bytes:
    try:
        text = zlib.decompressobj().decompress(packed, limits.DOCUMENT_LIMIT_MB * limits.MB + 1)
    except zlib.error as error:
        raise BadFile("The compressed text is damaged.") from error
    limits.check_size(len(text), limits.DOCUMENT_LIMIT_MB, "Unpacked, the picture's card")
    return text
