"""SillyTavern's sprite folders: pictures that are named for emotes, loose or in a ZIP."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import PureWindowsPath
from zipfile import ZipFile, ZipInfo

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from exchange.field_limits import quote
from exchange.limits import BadFile
from exchange.uploads import Upload, list_files, read_member
from personas import sprites
from personas.emotes import find_label, name_emote
from personas.portraits import check_file_size
from turns.models.log import NEUTRAL

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif")
# With fewer, a folder may be one of other pictures, such as “calm lake.png”.
FEWEST_LABELS = 3
# As in SillyTavern, joy-2.png and joy.wide.png are more pictures of joy.
_VARIANT = re.compile(r"(?s)(?<=.)[-.].*")


@dataclass(frozen=True)
class SpriteFile:
    name: str
    size: int
    read: Callable[[], bytes]


@dataclass
class Sprites:
    # By emote, as `personas.sprites.encode_sprite` makes them.
    images: dict[str, bytes] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def name_sprite(name: str) -> str:
    """Return the emote that a file or an asset of this name shows."""
    path = PureWindowsPath(name)
    whole = path.stem if path.suffix.lower() in SUFFIXES else path.name
    label = _VARIANT.sub("", whole)
    # In mei-happy.png, what follows the dash is the emote.
    return name_emote(whole if find_label(whole) and not find_label(label) else label) or NEUTRAL


def find_sprite_folders(pictures: Iterable[ZipInfo]) -> dict[str, list[ZipInfo]]:
    """Group pictures that hold no card by folder, and return the folders that are of sprites."""
    folders = defaultdict(list)
    for picture in pictures:
        folders["/".join(PureWindowsPath(picture.filename).parent.parts)].append(picture)
    return {
        folder: found
        for folder, found in folders.items()
        if sum(bool(find_label(name_sprite(each.filename))) for each in found) >= FEWEST_LABELS
    }


def read_sprite_members(archive: ZipFile, members: Iterable[ZipInfo]) -> Sprites:
    return _read(_describe_members(archive, members))


def read_sprite_uploads(uploads: Iterable[Upload]) -> Sprites:
    """Read one persona's pictures, and ZIPs of them. Raise `BadFile` for a bad ZIP."""
    files = []
    for upload in uploads:
        if upload.archive:
            files += _describe_members(upload.archive, list_files(upload.archive))
        else:
            files.append(SpriteFile(upload.name, upload.size, upload.read))
    return _read(files)


def _describe_members(archive: ZipFile, members: Iterable[ZipInfo]) -> list[SpriteFile]:
    return [SpriteFile(m.filename, m.file_size, partial(read_member, archive, m)) for m in members]


def _read(files: list[SpriteFile]) -> Sprites:
    found = Sprites()
    chosen: dict[str, SpriteFile] = {}
    for file in sorted(files, key=lambda file: (len(PureWindowsPath(file.name).stem), file.name)):
        chosen.setdefault(name_sprite(file.name), file)
    if repeats := len(files) - len(chosen):
        found.warnings.append(f"Each emote keeps one picture, which leaves out {repeats:,}.")
    if len(chosen) > sprites.SPRITES_LIMIT:
        found.warnings.append(f"{sprites.TOO_MANY} The rest were left out.")
    for emote, file in list(chosen.items())[: sprites.SPRITES_LIMIT]:
        try:
            check_file_size(file.size, "sprite")
            found.images[emote] = sprites.encode_sprite(ContentFile(file.read()))
        except (BadFile, ValidationError) as error:
            cause = error.message if isinstance(error, ValidationError) else error
            name = quote(PureWindowsPath(file.name).name)
            found.warnings.append(f"The sprite {name} was left out. {cause}")
    return found
