"""The `@@name value` lines with which an entry's text may begin."""

import re

from adventures.cards.models import TIMER_TURNS_LIMIT
from adventures.exchange.bundles import Bundle
from adventures.exchange.readers.fields import split_keys
from adventures.models import Card

_DECORATOR = re.compile(r"\s*+@@(@?)(\w+)[ \t]*+(.*)\n?")
_NUMBER_FIELDS = {
    "scan_depth": "scan_depth",
    "activate_only_after": "delay",
    "probability": "probability",
    "priority": "priority",
}
_KEY_LOGIC = {"additional_keys": Card.Logic.ANY, "exclude_keys": Card.Logic.NOT_ANY}


def apply_decorators(card: Card, bundle: Bundle) -> Card:
    """Move them from the card's text into its options. A third @ marks a fallback."""
    position, is_settled = 0, False
    while line := _DECORATOR.match(card.text, position):
        position, (is_fallback, name, value) = line.end(), line.groups()
        if not (is_fallback and is_settled):
            is_settled = _apply(card, name.lower(), value.strip())
            if not is_settled:
                bundle.kept[f"@@{name}"] += 1
    if position:
        card.text = card.text[position:].lstrip("\n")
    return card


def _apply(card: Card, name: str, value: str) -> bool:
    if name in _NUMBER_FIELDS and re.fullmatch(r"\d{1,9}", value):
        setattr(card, _NUMBER_FIELDS[name], int(value))
    elif name in _KEY_LOGIC and (
        not card.secondary_keys or card.secondary_logic == _KEY_LOGIC[name]
    ):
        card.secondary_keys += [key.strip() for key in split_keys(value)]
        card.secondary_logic = _KEY_LOGIC[name]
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
