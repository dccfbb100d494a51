"""List the export formats, and export a world, an adventure or a persona in one of them.

The caller checks that `maker`, the exporting user, may access the subject. Each writer leaves out
what that user may not see. With no maker, as at the command line, nothing is left out.
"""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from typing import Any, Generic, TypeVar

from accounts.models import User
from adventures import audit
from adventures.models import Adventure, World
from exchange.archives.writing import SUFFIX, write_archive
from exchange.writers import character_cards, lorebooks, spreadsheets, stories
from exchange.writers.base import Export, get_cast, name_file
from personas.models import Persona
from prose.messages import gettext_noop
from turns.database import long_work
from turns.errors import Invalid, Missing

S = TypeVar("S")

Home = World | Adventure


@dataclass(frozen=True)
class Format(Generic[S]):
    label: str
    write: Callable[[S, User | None], Export]
    # What it leaves out, and what it does with secrets. The export page shows this.
    note: str = ""


PERSONA_FORMATS: Mapping[str, Format[Persona]] = {
    "v3-png": Format(
        gettext_noop("Character card V3 (PNG)"), partial(character_cards.write_png, version=3)
    ),
    "v3-json": Format(
        gettext_noop("Character card V3 (JSON)"), partial(character_cards.write_json, version=3)
    ),
    "v2-png": Format(
        gettext_noop("Character card V2 (PNG)"), partial(character_cards.write_png, version=2)
    ),
    "v2-json": Format(
        gettext_noop("Character card V2 (JSON)"), partial(character_cards.write_json, version=2)
    ),
}
CARD_FORMATS: Mapping[str, Format[World | Adventure]] = {
    "aidungeon": Format(
        gettext_noop("AI Dungeon story cards"),
        lorebooks.write_story_cards,
        gettext_noop(
            "Only titles, keys, texts, types and notes. It leaves out disabled cards and "
            "those that not everyone knows, because AI Dungeon would use them all."
        ),
    ),
    "world-info": Format(
        gettext_noop("SillyTavern world info"),
        lorebooks.write_world_info,
        gettext_noop(
            "Every card and option. A card that not everyone knows is limited to the "
            "characters of those names. SillyTavern ignores types, notes and a search "
            "range in characters."
        ),
    ),
    "csv": Format(
        gettext_noop("Spreadsheet (CSV)"),
        spreadsheets.write_csv,
        gettext_noop("Every card and option."),
    ),
}
STORY_FORMATS: Mapping[str, Format[Adventure]] = {
    "markdown": Format(
        "Markdown",
        stories.write_markdown,
        gettext_noop(
            "For reading. Your whispers and their answers are there for any reader to "
            "see. It leaves out retries and who heard what, so it imports as a story with "
            "no cast and no secrets."
        ),
    ),
    "chat": Format(
        gettext_noop("SillyTavern chat"),
        stories.write_chat,
        gettext_noop(
            "With retries, and who heard or forgot each turn. SillyTavern shows whispers "
            "but hides them from its model, and lets everyone hear the rest. It leaves "
            "out emotes and undone turns, and an import makes all players one."
        ),
    ),
}


def _export_archive(home: Home, maker: User | None) -> Export:
    file = BytesIO()
    write_archive(file, home, maker=maker)
    return Export(name_file(home, SUFFIX), "application/octet-stream", file.getvalue())


ARCHIVE_FORMATS: Mapping[str, Format[Home]] = {
    "archive": Format(gettext_noop("Hearsay archive"), _export_archive)
}
FORMAT_NAMES = (*ARCHIVE_FORMATS, *STORY_FORMATS, *CARD_FORMATS, *PERSONA_FORMATS)


def get_formats(subject: Home | Persona) -> Mapping[str, Format[Any]]:
    if isinstance(subject, Persona):
        return PERSONA_FORMATS
    stories = STORY_FORMATS if isinstance(subject, Adventure) else {}
    return {**ARCHIVE_FORMATS, **stories, **CARD_FORMATS}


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
    with nullcontext() if persona else long_work():
        exported = formats[name].write(subject, maker)
    if maker and isinstance(home, Adventure) and home.owner_id != maker.pk:
        audit.record(maker, "export adventure", adventure=home, subject=name)
    return exported
