"""Everything that can be exported, for every door: Hearsay's archives, and others' formats."""

from collections.abc import Mapping
from io import BytesIO
from typing import Any

from django.db.models import QuerySet

from accounts.models import User
from adventures.exchange.archives.writing import SUFFIX, write_archive
from adventures.exchange.exporting import (
    CARD_FORMATS,
    PERSONA_FORMATS,
    STORY_FORMATS,
    Export,
    Format,
)
from adventures.exchange.exporting.files import name_file
from adventures.models import Adventure, World
from adventures.moderation import audit
from personas.cast import get_personas
from personas.models import Persona
from turns.database import long_work
from turns.errors import Invalid, Missing

Home = World | Adventure


def _export_archive(home: Home, maker: User | None) -> Export:
    file = BytesIO()
    write_archive(file, home, maker=maker)
    return Export(name_file(home, SUFFIX), "application/octet-stream", file.getvalue())


ARCHIVE_FORMATS: Mapping[str, Format[Home]] = {
    "archive": Format("Hearsay archive", _export_archive)
}
FORMAT_NAMES = (*ARCHIVE_FORMATS, *STORY_FORMATS, *CARD_FORMATS, *PERSONA_FORMATS)


def get_formats(subject: Home | Persona) -> Mapping[str, Format[Any]]:
    if isinstance(subject, Persona):
        return PERSONA_FORMATS
    stories = STORY_FORMATS if isinstance(subject, Adventure) else {}
    return {**ARCHIVE_FORMATS, **stories, **CARD_FORMATS}


def get_cast(home: Home) -> QuerySet[Persona]:
    return home.personas.all() if isinstance(home, World) else get_personas(home.pk)


@long_work()
def export(home: Home, name: str, *, persona: str = "", maker: User | None) -> Export:
    """Export a world or an adventure that the maker may reach, or one persona of its cast."""
    subject = get_cast(home).filter(slug=persona).first() if persona else home
    if subject is None:
        raise Missing("There is no persona with that slug here.")
    if name in PERSONA_FORMATS and not persona:
        raise Invalid("persona", "A character card is of one persona. Give its slug.")
    if name not in (formats := get_formats(subject)):
        what = subject._meta.verbose_name
        raise Invalid("format", f"The formats for this {what} are: {', '.join(formats)}.")
    exported = formats[name].write(subject, maker)
    if maker and isinstance(home, Adventure) and home.owner_id != maker.pk:
        audit.record(maker, "export adventure", adventure=home, subject=name)
    return exported
