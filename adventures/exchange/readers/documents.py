"""Telling the JSON formats apart."""

import re
from collections.abc import Callable
from typing import Any

from adventures.exchange.bundles import Bundle
from adventures.exchange.errors import BadFile
from adventures.exchange.readers import agnai, aidungeon, characters, novelai, risu, tavern
from adventures.exchange.readers.fields import Fields, normalize_name
from adventures.exchange.readers.portraits import attach_icon
from adventures.exchange.uploads import Upload

Format = tuple[str, Callable[[Fields], None]]

_SPECS: dict[str, Format] = {
    "chara_card_v2": ("Character card V2", characters.read_character),
    "chara_card_v3": ("Character card V3", characters.read_character),
    "lorebook_v3": ("Character book", tavern.read_wrapped_book),
}
ENTRIES_SAMPLED = 20
# A story may open with a bracket too, as in "[Chapter 1]" or "{{char}} wakes".
_JSON_START = re.compile(r'(?:\s*+//.*+)*+\s*+(?:\{(?!\{)|\[\s*+(?:[\[\]{"]|[\d.-]++\s*+,|$))')


def read_json(upload: Upload) -> Bundle | None:
    if not _JSON_START.match(upload.text):
        return None
    bundle = read_document(upload.json, upload)
    attach_icon(bundle)
    return bundle


def read_document(document: Any, upload: Upload) -> Bundle:
    """Read the JSON that a file is, or that a picture or an archive holds."""
    bundle = Bundle(format="")
    fields = Fields(document if isinstance(document, dict) else {"entries": document}, bundle)
    bundle.format, read = _recognize(document, Fields(fields.original, bundle))
    read(fields)
    for persona, _ in bundle.cast:
        if not persona.name:
            persona.name = upload.title or "Unnamed"
            bundle.warnings.append("The character has no name, and is named after the file.")
    return bundle


def _recognize(document: Any, fields: Fields) -> Format:
    names = _list_names([document])
    entries = fields.get("entries", "story_cards")
    in_entries = _list_names(list(entries.values()) if isinstance(entries, dict) else entries)
    spec, data = str(fields.get("spec")).strip().lower(), fields.get("data")
    if spec in _SPECS:
        if not isinstance(data, dict) and "name" not in names:
            raise BadFile(f"The file says that it is {spec}, but holds no data.", "field data")
        return _SPECS[spec]
    if "scenarioversion" in names:
        return "NovelAI scenario", novelai.read_scenario
    if "lorebookversion" in names:
        return "NovelAI lorebook", novelai.read_lorebook
    if fields.get("kind") == "memory" or {"entry", "keywords"} <= in_entries:
        return "Agnai memory book", agnai.read_memory_book
    if fields.get("type") == "risu" and "data" in names:
        return "Risu lorebook", risu.read_risu_book
    if ({"value", "entry"} & in_entries and {"keys", "title"} & in_entries) or document == []:
        return "AI Dungeon story cards", aidungeon.read_story_cards
    if {"key", "uid"} & in_entries or (entries == {} and "entries" in names):
        return "SillyTavern world info", tavern.read_world_info
    if ("content" in in_entries and {"keys", "constant"} & in_entries) or (
        "entries" in names and not entries
    ):
        return "Character book", tavern.read_character_book
    if "charname" in names:
        return "Pygmalion character", characters.read_character
    if "firstmes" in names or {"name", "description", "personality"} <= names:
        return "Character card V1", characters.read_character
    if "firstmes" in _list_names([data]):
        return _SPECS["chara_card_v2"]
    raise BadFile("The file is JSON, but no card, lorebook, scenario or chat that Hearsay knows.")


def _list_names(objects: Any) -> set[str]:
    sample = objects[:ENTRIES_SAMPLED] if isinstance(objects, list) else []
    return {normalize_name(name) for each in sample if isinstance(each, dict) for name in each}
