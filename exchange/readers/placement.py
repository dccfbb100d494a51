"""Read where SillyTavern puts an entry or a character's note, and an entry's inclusion groups."""

from collections.abc import Sequence

from adventures.models import Card
from exchange.readers.fields import Fields
from memory.placement import DEFAULT_DEPTH, Position, Role
from personas.models import Persona

# By SillyTavern's number for each.
POSITIONS = (
    *(Position.BEFORE_CHARACTER, Position.AFTER_CHARACTER, Position.BEFORE_NOTE),
    *(Position.AFTER_NOTE, Position.AT_DEPTH, Position.BEFORE_EXAMPLES, Position.AFTER_EXAMPLES),
)
ROLES = (Role.SYSTEM, Role.USER, Role.ASSISTANT)
BOOK_POSITIONS = ("before_char", "after_char")
DEPTH_PROMPT = "depth_prompt"


def read_placement(card: Card, entry: Fields) -> None:
    # With none given, an entry of world info goes before the character, and one of a book after.
    usual = POSITIONS[entry.get("uid", "key") is None]
    position = _find_number(entry, "position", BOOK_POSITIONS, len(POSITIONS))
    if position is not None:
        card.prompt_position = POSITIONS[position]
    elif entry.get("position") is None:
        card.prompt_position = usual
    card.prompt_depth = entry.get_number("depth", default=DEFAULT_DEPTH)
    card.prompt_role = _read_role(entry)
    card.inclusion_group = ", ".join(entry.get_texts("group"))
    card.group_override = entry.get_flag("group_override")
    card.group_weight = entry.get_number("group_weight", default=card.group_weight)
    card.group_scoring = entry.get_flag("use_group_scoring")


def read_note(persona: Persona, extensions: Fields) -> None:
    note = extensions.get_child(DEPTH_PROMPT)
    persona.note = note.get_text("prompt")
    persona.note_depth = note.get_number("depth", default=DEFAULT_DEPTH)
    persona.note_role = _read_role(note)


def _read_role(fields: Fields) -> str:
    return ROLES[_find_number(fields, "role", ROLES, len(ROLES)) or 0]


def _find_number(fields: Fields, name: str, words: Sequence[str], count: int) -> int | None:
    """Read a choice by its number or its word. Any other is reported as only kept."""
    if (value := fields.get(name)) is None:
        return None
    numbers = {str(n): n for n in range(count)} | {str(word): n for n, word in enumerate(words)}
    number = numbers.get(str(value).strip().lower().removesuffix(".0"))
    if number is None:
        fields.bundle.kept[name] += 1
    return number
