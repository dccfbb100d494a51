"""The formats of other programs that Hearsay writes, by subject and then by name.

A door checks that the maker may reach the subject. A writer leaves out whatever within it the
maker may not see. With no maker, as at the command line, nothing is held back.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from accounts.models import User
from adventures.exchange.exporting import characters, lore, spreadsheets, stories
from adventures.exchange.exporting.files import Export
from adventures.models import Adventure, World
from personas.models import Persona

__all__ = ["CARD_FORMATS", "PERSONA_FORMATS", "STORY_FORMATS", "Export", "Format"]

S = TypeVar("S")


@dataclass(frozen=True)
class Format(Generic[S]):
    label: str
    write: Callable[[S, User | None], Export]


PERSONA_FORMATS: Mapping[str, Format[Persona]] = {
    "v3-png": Format("Character card V3 (PNG)", partial(characters.write_png, version=3)),
    "v3-json": Format("Character card V3 (JSON)", partial(characters.write_json, version=3)),
    "v2-png": Format("Character card V2 (PNG)", partial(characters.write_png, version=2)),
    "v2-json": Format("Character card V2 (JSON)", partial(characters.write_json, version=2)),
}
CARD_FORMATS: Mapping[str, Format[World | Adventure]] = {
    "aidungeon": Format("AI Dungeon story cards", lore.write_story_cards),
    "world-info": Format("SillyTavern world info", lore.write_world_info),
    "csv": Format("Spreadsheet (CSV)", spreadsheets.write_csv),
}
STORY_FORMATS: Mapping[str, Format[Adventure]] = {
    "markdown": Format("Markdown", stories.write_markdown),
    "chat": Format("SillyTavern chat", stories.write_chat),
}
