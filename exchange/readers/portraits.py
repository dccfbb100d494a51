"""A card's portrait. Whatever is wrong with one is only a warning."""

import base64
from contextlib import suppress
from zipfile import ZipFile

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile

from exchange import limits
from exchange.bundles import Bundle
from exchange.limits import BadFile
from exchange.uploads import read_member
from personas.portraits import encode_portrait

# The specification spells it with one d.
_EMBEDDED_SCHEMES = ("embeded", "embedded")


def attach_portrait(bundle: Bundle, picture: bytes) -> None:
    if not bundle.cast:
        return
    try:
        portrait = encode_portrait(ContentFile(picture), limit_mb=limits.PORTRAIT_LIMIT_MB)
    except ValidationError:
        bundle.warnings.append("The portrait is damaged or too large, and was left out.")
    else:
        bundle.cast[0] = bundle.cast[0]._replace(portrait=portrait)


def attach_icon(bundle: Bundle, archive: ZipFile | None = None) -> None:
    """Give a V3 card the main icon among its assets, if the file itself holds that."""
    listed = bundle.cast[0].persona.extras.get("assets") if bundle.cast else None
    assets = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    icons = [asset for asset in assets if asset.get("type") == "icon"]
    main = min(icons, key=lambda icon: icon.get("name") != "main", default=None)
    if others := len(assets) - bool(main):
        bundle.warnings.append(
            f"Left out: {others:,} of the card's assets that aren't its portrait."
        )
    if main is None or bundle.cast[0].portrait:
        return
    scheme, _, rest = str(main.get("uri")).partition(":")
    if scheme in ("http", "https"):
        bundle.warnings.append("The portrait is on the web, and Hearsay fetches nothing.")
    elif picture := _load(scheme, rest, archive):
        attach_portrait(bundle, picture)
    elif scheme != "ccdefault":
        bundle.warnings.append("The portrait that the card names is missing or damaged.")


def _load(scheme: str, rest: str, archive: ZipFile | None) -> bytes | None:
    with suppress(BadFile, KeyError, ValueError):
        if scheme == "data":
            return base64.b64decode(rest.partition(",")[2])
        if scheme in _EMBEDDED_SCHEMES and archive:
            member = archive.getinfo(rest.lstrip("/"))
            limits.check_size(member.file_size, limits.PORTRAIT_LIMIT_MB, "The portrait")
            return read_member(archive, member)
    return None
