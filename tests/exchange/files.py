"""Small files in other programs' formats, and the two ways to take one in."""

import base64
import json
import struct
import zlib
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import ExifTags, Image

from exchange.bundles import ImportOptions
from exchange.format_detection import read_upload
from exchange.importing import import_uploads
from exchange.uploads import Upload

PNG_END_BYTES = 12
PNG_HEADER_BYTES = 33


def encode(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content, indent=1)).encode()


def read(content, name="file.json"):
    return read_upload(Upload(name, BytesIO(encode(content))))


def bring_all(content, name="file.json", owner=None, **order):
    return import_uploads([Upload(name, BytesIO(encode(content)))], ImportOptions(owner, **order))


def bring(content, name="file.json", **order):
    [outcome] = bring_all(content, name, **order)
    return outcome


def make_character(version=2, **fields):
    data = {"name": "Odile", "description": "Keeps the ferry.", "first_mes": "Fare, {{user}}?"}
    return {"spec": f"chara_card_v{version}", "spec_version": f"{version}.0", "data": data | fields}


def make_story_cards(count=2):
    return [
        {"title": f"Isle {n}", "keys": f"isle{n}, rock{n}", "value": f"Gulls nest on isle {n}."}
        for n in range(count)
    ]


def make_picture(kind, **options):
    picture = BytesIO()
    Image.new("RGB", (8, 12), "teal").save(picture, kind, **options)
    return picture.getvalue()


def make_chunk(content, keyword="chara", kind="tEXt"):
    text = content if isinstance(content, bytes) else base64.b64encode(encode(content))
    body = {
        "tEXt": text,
        "zTXt": b"\0" + zlib.compress(text),
        "iTXt": b"\1\0en\0card\0" + zlib.compress(text),
    }[kind]
    chunk = kind.encode() + keyword.encode() + b"\0" + body
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))


def make_png(*chunks, at=-PNG_END_BYTES):
    png = make_picture("PNG")
    return png[:at] + b"".join(chunks) + png[at:]


def make_commented(kind, comment):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = comment
    return make_picture(kind, exif=exif)


def make_zip(members):
    packed = BytesIO()
    with ZipFile(packed, "w", ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, encode(content))
    return packed.getvalue()
