"""CHARX: a ZIP of a card and its assets. Only the card and its pictures are ever unpacked."""

from exchange import limits
from exchange.bundles import Bundle
from exchange.decoding import decode_text, parse_json
from exchange.limits import BadFile
from exchange.readers.json_formats import read_document
from exchange.readers.portraits import attach_icon, attach_portrait
from exchange.uploads import JPEG_SIGNATURE, Upload, read_member

CARD_NAME = "card.json"
MODULE_NAME = "module.risum"


def read_charx(upload: Upload) -> Bundle | None:
    archive = upload.archive
    members = {each.filename.lower(): each for each in archive.infolist()} if archive else {}
    if archive is None or CARD_NAME not in members or _is_folder_of_files(list(members)):
        return None
    card = read_member(archive, members[CARD_NAME])
    try:
        bundle = read_document(parse_json(decode_text(card)), upload)
    except BadFile as error:
        raise BadFile(error.cause, f"{CARD_NAME} {error.place}".strip()) from error
    bundle.format = "CHARX"
    attach_icon(bundle, archive)
    if upload.head.startswith(JPEG_SIGNATURE) and not any(each.portrait for each in bundle.cast):
        jpeg_bytes = max(0, min(member.header_offset for member in members.values()))
        upload.file.seek(0)
        attach_portrait(
            bundle, upload.file.read(min(jpeg_bytes, limits.PORTRAIT_LIMIT_MB * limits.MB))
        )
    if MODULE_NAME in members:
        bundle.warnings.append("Left out: Risu's module of scripts, which Hearsay never runs.")
    return bundle


def _is_folder_of_files(names: list[str]) -> bool:
    """Someone's collection may hold a card.json too, but a CHARX has no documents beside it."""
    documents = (".json", ".jsonl", ".lorebook", ".scenario", ".csv", ".charx")
    return any(name.endswith(documents) for name in names if name != CARD_NAME and "/" not in name)
