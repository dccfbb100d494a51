"""Write story cards for AI Dungeon, as SillyTavern world info, or for a character book."""

import re
from typing import Any

from accounts.models import User
from adventures.models import Adventure, Card, World
from exchange.extension import CHARACTER_FILTER, EXTENSION, write_card_extension
from exchange.readers.fields import normalize_name
from exchange.readers.lorebook_entries import DECORATED_POSITIONS
from exchange.readers.lorebooks import LOGICS
from exchange.readers.placement import BOOK_POSITIONS, POSITIONS, ROLES
from exchange.writers.base import (
    Export,
    export_json,
    get_cast,
    get_world,
    keep_unknown,
    list_cards,
    sees_all,
)
from personas.models.personas import NARRATOR_SLUG
from prose.regex_keys import is_pattern
from turns.models.log import NARRATOR

# Every name under which some format holds what a card has a field for.
CARD_FIELDS = frozenset(
    normalize_name(name)
    for name in """
    title name comment display_name card card_name card_title label
    text content value entry body lore card_text description notes type
    keys key keywords keyword trigger trigger_words secondary_keys keysecondary secondkey
    selective selective_logic secondary_logic enabled disable constant always_on always_active
    force_activation case_sensitive match_whole_words match_inside_words wildcards use_regex
    scan_depth scan_characters search_range order insertion_order insertorder weight priority
    probability use_probability sticky cooldown delay fires_others prevent_recursion
    exclude_recursion delay_until_recursion known_to phrases_inside_words requires
    prompt_position prompt_depth prompt_role inclusion_group group_override group_weight
    group_scoring use_group_scoring
    """.split()  # noqa: SIM905 (word lists read best as text)
)
# SillyTavern's options, by their names in world info and in a character book.
_BOOK_NAMES = {
    **{name: name for name in ("position", "depth", "role", "group", "vectorized")},
    "groupOverride": "group_override",
    "groupWeight": "group_weight",
    "useGroupScoring": "use_group_scoring",
    "automationId": "automation_id",
}
_OPTION_NAMES = frozenset(map(normalize_name, _BOOK_NAMES))
_DECORATORS = re.compile(r"(?:\s*+@@.*\n)*+")
# The decorators that became options, and are exported as those.
_ACTED_ON = re.compile(
    r"(?i)@@@?(?:scan_depth|activate(?:_only_after)?|probability|priority|additional_keys"
    r"|exclude_keys|dont_activate(?:_after_match)?|keep_activate_after_match"
    rf"|depth\s+-?\d+|role\s+(?:{'|'.join(ROLES)})|position\s+(?:{'|'.join(DECORATED_POSITIONS)}))\b"
)
_WILDCARD_MEANINGS = {"*": r"\w*", "?": r"\w"}
_SPECIAL = re.compile(r"[\\^$.|?*+()\[\]{}/]")

DEFAULT_TYPE = "other"
# What a world has fields of its own for, what would make the file pass for another format, and
# SillyTavern's outdated copy of the entries.
_BOOK_FIELDS = frozenset(
    (
        *("name", "title", "description", "entries", "storycards", "prompt", "context", "lorebook"),
        *("recursivescanning", "spec", "data", "kind", "type", "lorebookversion"),
        *("scenarioversion", "originaldata"),
    )
)


def write_world_entry(card: Card, number: int) -> dict[str, Any]:
    unknown, extensions, options = _split_extras(card)
    entry = {
        "displayIndex": number,
        **unknown,
        **options,
        "uid": number,
        "key": _spell_keys(card, card.keys),
        "keysecondary": _spell_keys(card, card.secondary_keys),
        "comment": card.title,
        "content": _write_content(card),
        "constant": card.always_on,
        "selective": True,
        "disable": not card.enabled,
        "order": card.order,
        "caseSensitive": card.case_sensitive,
        "matchWholeWords": not card.match_inside_words,
        "scanDepth": card.scan_depth,
        "excludeRecursion": card.exclude_recursion,
        "preventRecursion": not card.fires_others,
        "delayUntilRecursion": card.delay_until_recursion,
        **_write_conditions(card),
    }
    if card.priority != card.order:
        entry["priority"] = card.priority
    return entry | {"extensions": extensions | _write_extension(card)}


def write_book_entry(card: Card, number: int) -> dict[str, Any]:
    unknown, extensions, options = _split_extras(card)
    return {
        **unknown,
        # SillyTavern keeps only one of the entries that share an id.
        "id": number,
        "keys": _spell_keys(card, card.keys),
        "secondary_keys": _spell_keys(card, card.secondary_keys),
        "name": card.title,
        "comment": card.title,
        "content": _write_content(card),
        "constant": card.always_on,
        "selective": bool(card.secondary_keys),
        "enabled": card.enabled,
        "insertion_order": card.order,
        "priority": card.priority,
        "case_sensitive": card.case_sensitive,
        "use_regex": any(map(is_pattern, card.keys)),
        "position": BOOK_POSITIONS[options["position"] != 0],
        "extensions": {
            "display_index": number,
            **extensions,
            **{_BOOK_NAMES[name]: value for name, value in options.items()},
            "case_sensitive": card.case_sensitive,
            "match_whole_words": not card.match_inside_words,
            "scan_depth": card.scan_depth,
            "exclude_recursion": card.exclude_recursion,
            "prevent_recursion": not card.fires_others,
            "delay_until_recursion": card.delay_until_recursion,
            **_write_conditions(card),
            **_write_extension(card),
        },
    }


def _write_extension(card: Card) -> dict[str, Any]:
    spelled = _spell_keys(card, [*card.keys, *card.secondary_keys])
    return {EXTENSION: write_card_extension(card, spelled)}


def _write_conditions(card: Card) -> dict[str, Any]:
    return {
        "selectiveLogic": LOGICS.index(card.secondary_logic),
        "probability": card.probability,
        "useProbability": True,
        "sticky": card.sticky,
        "cooldown": card.cooldown,
        "delay": card.delay,
    }


def _split_extras(card: Card) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Return the unknown fields, the unknown extensions, and SillyTavern's other options."""
    fields = keep_unknown(card.extras, CARD_FIELDS)
    extensions = keep_unknown(fields.pop("extensions", None), CARD_FIELDS)
    given = {normalize_name(name): value for name, value in (fields | extensions).items()}
    options = {
        "position": _number_position(card, given.get("position")),
        "depth": card.prompt_depth,
        "role": ROLES.index(card.prompt_role),
        "group": card.inclusion_group,
        "groupOverride": card.group_override,
        "groupWeight": card.group_weight,
        # Null leaves it to the player's own setting.
        "useGroupScoring": card.group_scoring or None,
        "automationId": given.get("automationid", ""),
        "vectorized": given.get("vectorized", False),
    }
    return keep_unknown(fields, _OPTION_NAMES), keep_unknown(extensions, _OPTION_NAMES), options


def _number_position(card: Card, imported: object) -> int:
    """A position that Hearsay lacks, such as an outlet, goes back as it came."""
    if card.prompt_position:
        return POSITIONS.index(card.prompt_position)
    return imported if isinstance(imported, int) and imported >= len(POSITIONS) else 0


def _write_content(card: Card) -> str:
    original = card.extras.get("content") if isinstance(card.extras, dict) else None
    head = _DECORATORS.match(original) if isinstance(original, str) else None
    lines = [line.strip() for line in head[0].split("\n")] if head else []
    return "\n".join([*(line for line in lines if line and not _ACTED_ON.match(line)), card.text])


def _spell_keys(card: Card, keys: list[str]) -> list[str]:
    """SillyTavern has no wildcards, so a key with one becomes a regular expression."""

    def spell(key: str) -> str:
        if not card.wildcards or is_pattern(key) or _WILDCARD_MEANINGS.keys().isdisjoint(key):
            return key
        source = _SPECIAL.sub(lambda sign: _WILDCARD_MEANINGS.get(sign[0], rf"\{sign[0]}"), key)
        source = source if card.match_inside_words else rf"(?<!\w){source}(?!\w)"
        return f"/{source}/{'' if card.case_sensitive else 'i'}"

    return list(map(spell, keys))


def write_story_cards(home: World | Adventure, maker: User | None) -> Export:
    """Leave out disabled and limited cards, which AI Dungeon would turn into common knowledge."""
    entries = [
        {
            "useForCharacterCreation": False,
            **keep_unknown(card.extras, CARD_FIELDS),
            # With no space, which AI Dungeon would take for a part of the key.
            "keys": ",".join(card.keys),
            "value": card.text,
            "type": card.type or DEFAULT_TYPE,
            "title": card.title,
            "description": card.notes,
        }
        for card in list_cards(home, maker)
        if card.enabled and not card.known_to and not card.requires
    ]
    return export_json(home, entries, ending=".cards.json")


def write_world_info(home: World | Adventure, maker: User | None) -> Export:
    world, cards = get_world(home), list_cards(home, maker)
    names = dict(get_cast(home).values_list("slug", "name")) | {NARRATOR_SLUG: NARRATOR}
    book = {
        "name": home.name,
        "description": world.description if world else "",
        "entries": {
            str(n): write_world_entry(card, n) | _write_filter(card, names)
            for n, card in enumerate(cards)
        },
    }
    unknown = keep_unknown(world.extras, _BOOK_FIELDS) if world and sees_all(maker, world) else {}
    return export_json(home, book | unknown, ending=".world-info.json")


def _write_filter(card: Card, names: dict[str, str]) -> dict[str, Any]:
    if not card.known_to:
        return {}
    readers = [names.get(slug, slug) for slug in card.known_to]
    return {CHARACTER_FILTER: {"isExclude": False, "names": readers, "tags": []}}
