"""Character cards and lorebooks embedded in a PNG, WebP or JPEG."""

import base64
import re
from functools import partial
from typing import Any

from exchange.bundles import Bundle
from exchange.decoding import decode_text, parse_json
from exchange.limits import BadFile
from exchange.readers import exif, png
from exchange.readers.json_formats import read_document
from exchange.readers.portraits import attach_assets, attach_icon, attach_portrait
from exchange.uploads import JPEG_SIGNATURE, Upload
from personas.portraits import check_file_size
from prose.messages import gettext_noop

# The first that a PNG holds wins.
KEYWORDS = ("ccv3", "chara", "naidata")
NO_CARD = gettext_noop(
    "The picture holds no character card. Chat apps and image editors strip the "
    "card out, so use the file as it was first downloaded."
)
_BYTE_LIST = re.compile(r"\d{1,3}(?:,\d{1,3})++")


def read_picture(upload: Upload) -> Bundle | None:
    head = upload.head
    if head.startswith(png.SIGNATURE):
        return _read_png(upload)
    if head.startswith(b"RIFF") and b"WEBP" in head:
        bundle = _read_comment(upload, exif.find_webp_comment(upload.read()))
    elif head.startswith(JPEG_SIGNATURE):
        bundle = _read_jpeg(upload)
    elif head.startswith((b"GIF87a", b"GIF89a")):
        raise BadFile(NO_CARD)
    else:
        return None
    attach_icon(bundle)
    return bundle


def _read_png(upload: Upload) -> Bundle:
    parts = png.split_png(upload, KEYWORDS)
    faults = []
    for keyword in filter(parts.texts.__contains__, KEYWORDS):
        try:
            bundle = read_document(_decode(png.unpack_text(*parts.texts[keyword])), upload)
        except BadFile as error:
            faults.append(BadFile(error.cause, f"chunk {keyword} {error.place}".strip()))
            continue
        bundle.warnings += [f"{fault} The chunk {keyword} was read instead." for fault in faults]
        if not parts.has_ended:
            bundle.warnings.append("The PNG is cut off, but the card in it is whole.")
        attach_portrait(bundle, bytes(parts.picture))
        attach_assets(bundle, partial(_unpack_asset, upload, parts))
        return bundle
    if faults:
        raise faults[0]
    if not parts.has_ended:
        raise BadFile("The PNG is cut off before any card.", f"byte {upload.size:,}")
    raise BadFile(NO_CARD)


def _unpack_asset(upload: Upload, parts: png.Png, path: str, kind: str) -> bytes:
    start, length = parts.assets[path]
    check_file_size(length * 3 // 4, kind)
    upload.file.seek(start)
    return base64.b64decode(upload.file.read(length))


def _read_jpeg(upload: Upload) -> Bundle:
    jpeg = upload.read()
    if b"\xff\xd9PK\x03\x04" in jpeg:
        raise BadFile("The archive after the JPEG is cut off.", f"byte {upload.size:,}")
    return _read_comment(upload, exif.find_jpeg_comment(jpeg))


def _read_comment(upload: Upload, comment: bytes) -> Bundle:
    # Cameras and editors write comments too. A card's opens with a brace, however it is encoded.
    if not comment.replace(b"\0", b"").lstrip().startswith((b"{", b"ey", b"ew", b"123,")):
        raise BadFile(NO_CARD)
    bundle = read_document(_decode(comment), upload)
    attach_portrait(bundle, upload.read())
    return bundle


def _decode(payload: bytes) -> Any:
    """Read JSON that is plain, in base64, or spelled out byte by byte."""
    text = decode_text(payload).strip()
    if text.startswith("rcc||"):
        raise BadFile(
            gettext_noop("The card is in Risu's sealed format. Export it from Risu as V2 or V3.")
        )
    try:
        if _BYTE_LIST.fullmatch(text):
            text = decode_text(bytes(map(int, text.split(","))))
        elif not text.startswith("{"):
            text = decode_text(base64.urlsafe_b64decode(text + "=="))
    except ValueError as error:
        raise BadFile("The card's base64 text is damaged.") from error
    return parse_json(text)
