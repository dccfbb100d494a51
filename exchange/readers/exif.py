"""The comment in a WebP's or JPEG's EXIF data, where TavernAI kept its cards.

Pillow reads the data, but doesn't open the picture: a damaged one may still hold a whole card.
"""

import struct
import warnings

from PIL import ExifTags, Image

from exchange.limits import BadFile

RIFF_HEADER_BYTES = 12
CHUNKS_LIMIT = 100_000
_CHUNK_HEADER = struct.Struct("<4sI")
_JPEG_MARK = b"Exif\0\0"
_CHARACTER_SETS = (b"ASCII\0\0\0", b"UNICODE\0", bytes(8))


def find_webp_comment(webp: bytes) -> bytes:
    position = RIFF_HEADER_BYTES
    for _ in range(CHUNKS_LIMIT):
        if position + _CHUNK_HEADER.size > len(webp):
            break
        kind, length = _CHUNK_HEADER.unpack_from(webp, position)
        position += _CHUNK_HEADER.size
        if position + length > len(webp):
            raise BadFile("The WebP picture is cut off.", f"byte {len(webp):,}")
        if kind == b"EXIF":
            return _read_comment(webp[position : position + length])
        position += length + length % 2
    return b""


def find_jpeg_comment(jpeg: bytes) -> bytes:
    return _read_comment(jpeg.partition(_JPEG_MARK)[2])


def _read_comment(data: bytes) -> bytes:
    exif, tag = Image.Exif(), ExifTags.Base.UserComment
    try:
        with warnings.catch_warnings(action="ignore"):
            exif.load(data)
            comment = exif.get_ifd(ExifTags.IFD.Exif).get(tag) or exif.get(tag)
    except (OSError, SyntaxError, TypeError, ValueError, struct.error) as error:
        raise BadFile("The picture's EXIF data is damaged.") from error
    if isinstance(comment, str):
        comment = comment.encode("latin-1", errors="replace")
    if not isinstance(comment, bytes):
        return b""
    return comment[len(_CHARACTER_SETS[0]) :] if comment.startswith(_CHARACTER_SETS) else comment
