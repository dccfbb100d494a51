"""A card's portrait, sprites and backdrops. Whatever is wrong with one is only a warning."""

import base64
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from zipfile import ZipFile

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from adventures import backdrops
from exchange import limits
from exchange.bundles import Bundle
from exchange.field_limits import quote, shorten
from exchange.limits import BadFile
from exchange.readers.sprite_folders import name_sprite
from exchange.uploads import read_member
from personas import sprites
from personas.portraits import check_file_size, encode_portrait
from turns.models.players import NAME_LENGTH

# Returns a file that is packed with the card, given its path and what kind of picture it is.
Unpack = Callable[[str, str], bytes]

MAIN = "main"
# The specification spells it with one d. A PNG's own chunks have the last.
_EMBEDDED_SCHEMES = ("embeded", "embedded", "__asset")
# What each type of asset becomes. SillyTavern also writes "expression".
_KINDS = {"emotion": "sprite", "expression": "sprite", "background": "backdrop"}
# It stands for the picture that holds the card.
_OWN_PICTURE = "ccdefault:"


def attach_portrait(bundle: Bundle, picture: bytes) -> None:
    if not bundle.cast:
        return
    with _warning_of(bundle, "The portrait"):
        portrait = encode_portrait(ContentFile(picture), limit_mb=limits.PORTRAIT_LIMIT_MB)
        bundle.cast[0] = bundle.cast[0]._replace(portrait=portrait)


def attach_icon(bundle: Bundle, archive: ZipFile | None = None) -> None:
    """Give a V3 card the pictures among its assets, from data URIs or from its archive."""
    attach_assets(bundle, partial(_unpack_member, archive))


def attach_assets(bundle: Bundle, unpack: Unpack) -> None:
    """Give a V3 card its main icon, sprites and backdrops, if the file itself holds them."""
    extras = bundle.cast[0].persona.extras if bundle.cast else {}
    listed = extras.get("assets")
    assets = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    icons = [asset for asset in assets if asset.get("type") == "icon"]
    main = min(icons, key=lambda icon: icon.get("name") != MAIN, default=None)
    if main and not bundle.cast[0].portrait and main.get("uri") != _OWN_PICTURE:
        with _warning_of(bundle, "The portrait"):
            attach_portrait(bundle, _load(main, "portrait", unpack))
    if others := sum(not _find_kind(asset) for asset in assets) - bool(main):
        bundle.warnings.append(
            f"Left out: {others:,} of the card's assets that are no portrait, sprite or backdrop."
        )
    taken = _take(bundle, assets, "sprite", unpack) | _take(bundle, assets, "backdrop", unpack)
    if bundle.backdrops:
        # A card has no places, so without a main one its first is shown.
        bundle.backdrops.setdefault(backdrops.ELSEWHERE, next(iter(bundle.backdrops.values())))
    if taken:
        # They have tables of their own, from which an export lists them again.
        extras["assets"] = [asset for at, asset in enumerate(assets) if at not in taken]


def _find_kind(asset: dict[str, Any]) -> str | None:
    return _KINDS.get(str(asset.get("type")))


def _take(bundle: Bundle, assets: list[dict[str, Any]], kind: str, unpack: Unpack) -> set[int]:
    """Add the assets of one kind to the bundle, and return the positions of those that it took."""
    images, name, encode, limit = {
        "sprite": (bundle.sprites, name_sprite, sprites.encode_sprite, sprites.SPRITES_LIMIT),
        "backdrop": (
            bundle.backdrops,
            _name_place,
            backdrops.encode_backdrop,
            backdrops.BACKDROPS_LIMIT,
        ),
    }[kind]
    wanted: dict[str, int] = {}
    for at, asset in enumerate(assets):
        if _find_kind(asset) == kind and asset.get("uri") != _OWN_PICTURE:
            wanted.setdefault(name(str(asset.get("name") or "")), at)
    if len(wanted) > limit:
        bundle.warnings.append(f"Left out: all but the first {limit} of the card's {kind}s.")
    for key, at in list(wanted.items())[:limit]:
        with _warning_of(bundle, f"The {kind} {quote(key or MAIN)}"):
            images[key] = encode(ContentFile(_load(assets[at], kind, unpack)))
    return {wanted[key] for key in images}


def _name_place(name: str) -> str:
    place = shorten(" ".join(name.split()), NAME_LENGTH)
    return backdrops.ELSEWHERE if place == MAIN else place


@contextmanager
def _warning_of(bundle: Bundle, picture: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        bundle.warnings.append(f"{picture} was left out. {error.message}")


def _load(asset: dict[str, Any], kind: str, unpack: Unpack) -> bytes:
    scheme, _, rest = str(asset.get("uri")).partition(":")
    if scheme in ("http", "https"):
        raise ValidationError("It is on the web, and Hearsay fetches nothing.")
    try:
        if scheme == "data":
            check_file_size(len(rest) * 3 // 4, kind)
            return base64.b64decode(rest.partition(",")[2])
        if scheme in _EMBEDDED_SCHEMES:
            return unpack(rest.lstrip("/"), kind)
        raise KeyError(scheme)
    except (BadFile, KeyError, ValueError) as error:
        raise ValidationError("The file that the card names is missing or damaged.") from error


def _unpack_member(archive: ZipFile | None, path: str, kind: str) -> bytes:
    if archive is None:
        raise KeyError(path)
    member = archive.getinfo(path)
    check_file_size(member.file_size, kind)
    return read_member(archive, member)
