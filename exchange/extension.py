"""What another program's format has no field for travels in an object named `hearsay`.

Other programs ignore it. It is written afresh for each export, and never kept among the extras.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.utils import timezone

from adventures.models import Card
from adventures.state.patches import validate_conditions
from exchange.field_limits import quote
from exchange.readers.fields import Fields
from memory.placement import Position
from personas.models import Persona

EXTENSION = "hearsay"
# SillyTavern's own way to limit an entry to some characters.
CHARACTER_FILTER = "characterFilter"

_PERSONA_TEXTS = (
    *("archetype", "attachment_style", "tone", "goals", "private_knowledge", "gossip"),
    *("never_say", "fallback_line", "place"),
)
_PERSONA_FRACTIONS = ("stubbornness", "discretion")
# What importing a persona again replaces, if the file holds it.
UPDATED_TRAITS = (*_PERSONA_TEXTS, *_PERSONA_FRACTIONS, "pinned")
PERSONA_FIELDS = ("slug", *UPDATED_TRAITS, "locked")
_CARD_OPTIONS = (
    *("type", "notes", "known_to", "scan_characters", "wildcards", "phrases_inside_words"),
    "prompt_position",
)


def read_persona_extension(persona: Persona, own: Fields) -> None:
    persona.slug = own.get_line("slug")
    for name in _PERSONA_TEXTS:
        setattr(persona, name, own.get_text(name) or getattr(persona, name))
    for name in _PERSONA_FRACTIONS:
        setattr(persona, name, own.get_fraction(name, default=getattr(persona, name)))
    persona.pinned, persona.locked = own.get_flag("pinned"), own.get_flag("locked")
    persona.locked_at = timezone.now() if persona.locked else None
    if persona.personality == own.get_text("stand_in_personality"):
        persona.personality = ""


def write_card_extension(card: Card, spelled_keys: Sequence[str]) -> dict[str, Any]:
    """`spelled_keys` are the card's keys and then its secondary ones, as the file has them."""
    pairs = zip(map(str.strip, spelled_keys), [*card.keys, *card.secondary_keys], strict=True)
    respelled = {spelled: key for spelled, key in pairs if spelled != key}
    options = {name: getattr(card, name) for name in _CARD_OPTIONS} | {"keys": respelled}
    return options | ({"requires": card.requires} if card.requires else {})


def set_conditions(card: Card, conditions: Any, source: Fields) -> None:
    """A card whose conditions can't be read is switched off, lest it give its secret away."""
    try:
        validate_conditions(conditions)
        card.requires = conditions
    except ValidationError:
        card.enabled = False
        source.bundle.warnings.append(
            f"The conditions of {quote(card)} can't be read, so it is off."
        )


def read_card_extension(card: Card, own: Fields) -> None:
    card.type, card.notes = own.get_line("type"), own.get_text("notes")
    card.known_to = own.get_keys("known_to")
    card.scan_characters = own.get_number("scan_characters") or None
    card.wildcards = own.get_flag("wildcards")
    card.phrases_inside_words = own.get_flag("phrases_inside_words")
    # SillyTavern has no "with the other lore", so that is exported as its first position.
    if own.get("prompt_position") is None and card.prompt_position == Position.BEFORE_CHARACTER:
        card.prompt_position = Position.LORE
    set_conditions(card, dict(own.get_child("requires").original), own)
    respelled = own.get_child("keys").original
    card.keys = [str(respelled.get(key, key)) for key in card.keys]
    card.secondary_keys = [str(respelled.get(key, key)) for key in card.secondary_keys]


def remove_extension(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return a card's or an entry's fields without those that Hearsay added for the export."""
    kept, extensions = dict(fields), fields.get("extensions")
    if isinstance(extensions, dict) and isinstance(own := extensions.get(EXTENSION), dict):
        kept["extensions"] = {name: each for name, each in extensions.items() if name != EXTENSION}
        if own.get("known_to"):
            kept.pop(CHARACTER_FILTER, None)
    return kept
