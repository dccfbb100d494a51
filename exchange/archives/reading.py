"""Reading an archive for import. The whole file is checked before anything is stored."""

from functools import partial

from django.db.models import Model

from adventures.models import Adventure, Card, Script, World
from adventures.models.scripts import PARTS
from exchange.archives.file_format import ARCHIVE_FORMAT, BACKUP_FORMAT, read_format
from exchange.archives.integrity import IntegrityChecker
from exchange.archives.row_validation import ArchiveReader, Row
from exchange.archives.storage import store_archive
from exchange.archives.tables import get_links
from exchange.bundles import Bundle, CastMember
from exchange.limits import BadFile
from exchange.uploads import Upload
from personas.models import Persona
from turns.models import Turn

GZIP_MAGIC = b"\x1f\x8b"


def read_archive(upload: Upload) -> Bundle | None:
    """Put the world, its cast and its cards in a bundle whose step stores all the rest."""
    if not upload.head.startswith(GZIP_MAGIC):
        return None
    claimed = read_format(upload.file)
    if claimed == BACKUP_FORMAT:
        raise BadFile("This is a backup of a whole site. Use `hearsay restore` for it.")
    if claimed != ARCHIVE_FORMAT:
        raise BadFile("The file is packed with gzip, but is no Hearsay archive or is cut off.")
    reader, inspector = ArchiveReader(upload.file), IntegrityChecker()
    bundle = Bundle("Hearsay world", needs_own_world=True)
    bundled: dict[tuple[type[Model], int], Model] = {}
    for model, rows in reader.read_models():
        for row in rows:
            inspector.add(model, row, line=reader.line_number)
            if model is World:
                bundle.world = _drop_ids(model, row)
            elif model is Adventure:
                bundle.format = "Hearsay adventure"
                bundle.world.setdefault("name", row["name"])
            elif model is Script:
                bundle.script = {part: row[part] for part in PARTS}
            elif model is Turn:
                bundle.turns += row["active"]
            elif model is Card and row["world_id"] is not None:
                bundled[model, row["id"]] = card = Card(**_drop_ids(model, row))
                bundle.cards.append(card)
            elif model is Persona and row["world_id"] is not None:
                bundled[model, row["id"]] = persona = Persona(**_drop_ids(model, row))
                bundle.cast.append(CastMember(persona))
    inspector.finish()
    if reader.header.get("with_secrets") is False:
        bundle.warnings.append(
            "A player made this archive, so it lacks what the world's creator keeps hidden: "
            "limited cards, triggers, a script, private knowledge and the links that gossip runs "
            "along."
        )
    bundle.step = partial(store_archive, upload.file, bundled, bundle.warnings)
    return bundle


def _drop_ids(model: type[Model], row: Row) -> Row:
    ids = {"id", *(link.attname for link in get_links(model))}
    return {name: value for name, value in row.items() if name not in ids}
