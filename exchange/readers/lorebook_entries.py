"""Turn any lorebook's entries into cards, and apply their leading `@@name value` lines."""

import re
from collections.abc import Callable, Iterable

from adventures.models import Card
from adventures.models.cards import TIMER_TURNS_LIMIT
from exchange.bundles import Bundle
from exchange.extension import remove_extension
from exchange.readers.fields import Fields, split_keys
from memory.placement import Position, Role

_DECORATOR = re.compile(r"\s*+@@(@?)(\w+)[ \t]*+(.*)\n?")
_NUMBER_FIELDS = {
    "scan_depth": "scan_depth",
    "activate_only_after": "delay",
    "probability": "probability",
    "priority": "priority",
}
_KEY_LOGIC = {"additional_keys": Card.Logic.ANY, "exclude_keys": Card.Logic.NOT_ANY}
DECORATED_POSITIONS = {
    "before_desc": Position.BEFORE_CHARACTER,
    **dict.fromkeys(("after_desc", "personality", "scenario"), Position.AFTER_CHARACTER),
}

PLACES_NAMED = 5


def apply_decorators(card: Card, bundle: Bundle) -> Card:
    """Move `@@` lines from the card's text into its options. A third @ marks a fallback."""
    position, is_settled = 0, False
    applied: dict[str, str] = {}
    while line := _DECORATOR.match(card.text, position):
        position, (is_fallback, name, value) = line.end(), line.groups()
        if not (is_fallback and is_settled):
            is_settled = _apply_decorator(card, name.lower(), value.strip())
            if is_settled:
                applied.setdefault(name.lower(), value.strip())
            else:
                bundle.kept[f"@@{name}"] += 1
    # The specification lets @@position win over @@depth, wherever it stands.
    if "position" in applied:
        card.prompt_position = DECORATED_POSITIONS[applied["position"]]
    if position:
        card.text = card.text[position:].lstrip("\n")
    return card


def _apply_decorator(card: Card, name: str, value: str) -> bool:
    if name in _NUMBER_FIELDS and re.fullmatch(r"\d{1,9}", value):
        setattr(card, _NUMBER_FIELDS[name], int(value))
    elif name in _KEY_LOGIC and (
        not card.secondary_keys or card.secondary_logic == _KEY_LOGIC[name]
    ):
        card.secondary_keys += [key.strip() for key in split_keys(value)]
        card.secondary_logic = _KEY_LOGIC[name]
    elif name == "depth" and re.fullmatch(r"-?\d{1,9}", value):
        card.prompt_position, card.prompt_depth = Position.AT_DEPTH, max(0, int(value))
    elif name == "role" and value in Role.values:
        card.prompt_role = value
    elif name == "position":
        return value in DECORATED_POSITIONS
    elif name == "activate":
        card.always_on = card.enabled = True
    elif name == "dont_activate":
        # The specification lets @@activate win, wherever it stands.
        card.enabled = bool(re.search(r"^@@activate\s*$", card.text, re.MULTILINE))
    elif name == "keep_activate_after_match":
        card.sticky = TIMER_TURNS_LIMIT
    elif name == "dont_activate_after_match":
        card.cooldown = TIMER_TURNS_LIMIT
    else:
        return False
    return True


def add_cards(bundle: Bundle, entries: Iterable[Fields], convert: Callable[[Fields], Card]) -> None:
    """Add a card for each entry that has text. It keeps the entry's own fields, for export."""
    empty = []
    for entry in entries:
        card = convert(entry)
        if card.text.strip():
            card.extras = remove_extension(entry.original)
            bundle.cards.append(card)
        else:
            empty.append(entry.place)
    if empty:
        more = f" and {len(empty) - PLACES_NAMED:,} more" if len(empty) > PLACES_NAMED else ""
        places = ", ".join(empty[:PLACES_NAMED])
        bundle.warnings.append(f"Left out for having no text: {places}{more}.")


def describe_world(book: Fields, *, entries: str = "entries") -> None:
    """Name the new world after a book, once the book's settings have been read."""
    book.bundle.world |= {
        "name": book.get_line("name"),
        "description": book.get_text("description"),
        "extras": book.copy_without(entries),
    }
    book.note_unread()
