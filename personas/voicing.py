"""A persona's texts as one prompt gets them: macros filled in, and short enough to fit."""

from collections.abc import Sequence
from copy import copy
from uuid import UUID

from inference.prompts import count_line_tokens
from memory.summaries.writing import condense_evenly
from personas.models import Character, Persona
from prose.macros import Macros
from turns.models.log import NARRATOR

# What may be as long as a whole context in an imported card, by how much each is worth keeping.
_LONG_TEXTS = {
    "description": 3.0,
    "personality": 1.0,
    "scenario": 1.0,
    "system_prompt": 1.0,
    "post_history_instructions": 1.0,
    "example_lines": 0.5,
}
_SHORT_TEXTS = (
    *("archetype", "tone", "greeting", "goals", "private_knowledge", "gossip", "fallback_line"),
)


def name_macros(persona: Persona) -> Macros:
    """Return the macros of a persona who is with no player in particular."""
    return Macros(char=persona.nickname or persona.name)


def name_scene(
    present: Sequence[Character], player_name: str, adventure_id: UUID, *, turn_id: int | None
) -> Macros:
    """Return the macros of one turn, in which `{{char}}` is the first of those present."""
    names = [name_macros(character.persona).char for character in present] or [NARRATOR]
    lasting = str(adventure_id)
    return Macros(names[0], player_name, ", ".join(names), lasting, f"{lasting} {turn_id}")


def voice_persona(persona: Persona, macros: Macros | None = None, *, rules: str = "") -> Persona:
    """Return a copy, never to be saved, with its macros filled in.

    In its system prompt, `{{original}}` stands for `rules`.
    """
    macros = macros or name_macros(persona)
    voiced = copy(persona)
    for field in (*_LONG_TEXTS, *_SHORT_TEXTS):
        setattr(voiced, field, macros.expand(getattr(persona, field)))
    voiced.system_prompt = macros._replace(original=rules).expand(persona.system_prompt)
    return voiced


def measure_persona(persona: Persona) -> int:
    """Return the tokens that its long texts take when they are whole."""
    return sum(
        count_line_tokens(text) for field in _LONG_TEXTS if (text := getattr(persona, field))
    )


def shorten_persona(voiced: Persona, tokens: int) -> bool:
    """Condense a voiced persona's long texts to fit together, and say whether that was needed."""
    texts = {field: text for field in _LONG_TEXTS if (text := getattr(voiced, field))}
    if measure_persona(voiced) <= tokens:
        return False
    condensed = condense_evenly(list(texts.values()), tokens, [_LONG_TEXTS[f] for f in texts])
    for field, text in zip(texts, condensed, strict=True):
        setattr(voiced, field, text)
    return True
