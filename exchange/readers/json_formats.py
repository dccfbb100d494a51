"""Detect which format a JSON document is in, and call its reader."""

import re
from collections.abc import Callable
from typing import Any

from exchange.bundles import Bundle
from exchange.limits import BadFile
from exchange.readers import character_cards, lorebooks, novelai
from exchange.readers.fields import Fields, normalize_name
from exchange.readers.portraits import attach_icon
from exchange.uploads import Upload
from prose.messages import gettext_noop

Format = tuple[str, Callable[[Fields], None]]

_SPECS: dict[str, Format] = {
    "chara_card_v2": ("Character card V2", character_cards.read_character),
    "chara_card_v3": ("Character card V3", character_cards.read_character),
    "lorebook_v3": ("Character book", lorebooks.read_wrapped_book),
}
_GREETINGS = {"firstmes", "firstmessage"}
_PLAIN_CHARACTERS = ({"name", "description", "personality"}, {"name", "context", "greeting"})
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
    bundle = Bundle(format="", file_title=upload.title)
    fields = Fields(document if isinstance(document, dict) else {"entries": document}, bundle)
    bundle.format, read = _recognize(document, Fields(fields.original, bundle))
    read(fields)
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
        return "Agnai memory book", lorebooks.read_memory_book
    if fields.get("type") == "risu" and "data" in names:
        return "Risu lorebook", lorebooks.read_risu_book
    if ({"value", "entry"} & in_entries and {"keys", "title"} & in_entries) or document == []:
        return "AI Dungeon story cards", lorebooks.read_story_cards
    if {"key", "uid"} & in_entries or (entries == {} and "entries" in names):
        return "SillyTavern world info", lorebooks.read_world_info
    if ("content" in in_entries and {"keys", "constant"} & in_entries) or (
        "entries" in names and not entries
    ):
        return "Character book", lorebooks.read_character_book
    if "charname" in names:
        return "Pygmalion character", character_cards.read_character
    if _GREETINGS & names or any(fields <= names for fields in _PLAIN_CHARACTERS):
        return "Character card V1", character_cards.read_character
    if _GREETINGS & _list_names([data]):
        return _SPECS["chara_card_v2"]
    raise BadFile(
        gettext_noop(
            "The file is JSON, but no card, lorebook, scenario or chat that Hearsay knows."
        )
    )


def _list_names(objects: Any) -> set[str]:
    sample = objects[:ENTRIES_SAMPLED] if isinstance(objects, list) else []
    return {normalize_name(name) for each in sample if isinstance(each, dict) for name in each}
