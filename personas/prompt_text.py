"""Describe personas and players for a prompt, with macros expanded and long texts shortened."""

from collections.abc import Sequence
from copy import copy
from uuid import UUID

from inference.prompts import count_line_tokens
from inference.tokens import clip_to_tokens
from memory.summaries.text import condense_evenly
from personas.models import Character, Persona
from personas.models.personas import split_lines
from prose.macros import Macros
from prose.quoting import quote, quote_name
from turns.models import Player
from turns.models.log import NARRATOR

# Texts that an imported card may make as long as a whole context, weighted for shortening.
_LONG_TEXTS = {
    "description": 3.0,
    "personality": 1.0,
    "scenario": 1.0,
    "system_prompt": 1.0,
    "post_history_instructions": 1.0,
    "note": 1.0,
    "example_lines": 0.5,
}
_SHORT_TEXTS = (
    *("archetype", "tone", "greeting", "goals", "private_knowledge", "gossip", "fallback_line"),
)

# A crowd is named only in part, because these words are never dropped from a prompt.
MOST_NAMED = 8
LOOKS_TOKENS = 120

_STUBBORNNESS = (
    (0.3, "You are easily swayed."),
    (0.7, ""),
    (1.0, "You are stubborn: pleading and pressure rarely change your mind."),
)


def build_macros(persona: Persona) -> Macros:
    """Return a persona's macros, with no particular player."""
    return Macros(char=persona.nickname or persona.name)


def build_scene_macros(
    present: Sequence[Character], player_name: str, adventure_id: UUID | str, *, turn_id: int | None
) -> Macros:
    """Return the macros of one turn, in which `{{char}}` is the first of those present.

    `adventure_id` only seeds chance, so pass the adventure's `seed`, which its forks share.
    """
    names = [build_macros(character.persona).char for character in present] or [NARRATOR]
    lasting = str(adventure_id)
    return Macros(
        names[0], quote_name(player_name), ", ".join(names), lasting, f"{lasting} {turn_id}"
    )


def expand_persona(persona: Persona, macros: Macros | None = None, *, rules: str = "") -> Persona:
    """Return a copy, never to be saved, with its macros filled in.

    In its system prompt, `{{original}}` stands for `rules`.
    """
    macros = macros or build_macros(persona)
    voiced = copy(persona)
    for field in (*_LONG_TEXTS, *_SHORT_TEXTS):
        own = macros._replace(original=rules) if field == "system_prompt" else macros
        # These two aren't said now, so they set no variable.
        own = own.preview() if field in ("greeting", "fallback_line") else own
        setattr(voiced, field, own.expand(getattr(persona, field)))
    return voiced


def measure_persona(persona: Persona) -> int:
    """Return the tokens that its long texts take when they are whole."""
    return sum(
        count_line_tokens(text) for field in _LONG_TEXTS if (text := getattr(persona, field))
    )


def shorten_persona(voiced: Persona, tokens: int) -> bool:
    """Condense an expanded persona's long texts to fit, and say whether that was needed."""
    texts = {field: text for field in _LONG_TEXTS if (text := getattr(voiced, field))}
    if measure_persona(voiced) <= tokens:
        return False
    condensed = condense_evenly(list(texts.values()), tokens, [_LONG_TEXTS[f] for f in texts])
    for field, text in zip(texts, condensed, strict=True):
        setattr(voiced, field, text)
    return True


def describe_players(players: Sequence[Player]) -> str:
    looks = [
        (str(each), "; ".join(filter(None, [each.pronouns, each.appearance]))) for each in players
    ]
    return _describe(looks)


def describe_characters(characters: Sequence[Character]) -> str:
    personas = [each.persona for each in characters]
    return _describe([(each.name, build_macros(each).expand(each.archetype)) for each in personas])


def _describe(looks: Sequence[tuple[str, str]]) -> str:
    named = looks[:MOST_NAMED]
    entries = [
        f"{quote_name(name)} ({clip_to_tokens(quote(look), LOOKS_TOKENS // len(named))})"
        if look
        else quote_name(name)
        for name, look in named
    ]
    return ", ".join(entries) + (
        f" and {len(looks) - len(named)} more" if looks[MOST_NAMED:] else ""
    )


def describe_examples(persona: Persona) -> str:
    examples = " / ".join(split_lines(persona.example_lines))
    return examples and f"Things you might say: {examples}"


def describe_persona(persona: Persona, *, with_examples: bool = True) -> str:
    """Return the part of a profile that holds no secret."""
    lines = [
        f"You are {persona.name}: {persona.archetype}",
        persona.description.strip(),
        persona.personality and f"Your personality: {persona.personality.strip()}",
        persona.scenario and f"The situation: {persona.scenario.strip()}",
        persona.tone and f"How you speak: {persona.tone}",
        persona.attachment_style and f"How you attach to people: {persona.attachment_style}",
        next(words for most, words in _STUBBORNNESS if persona.stubbornness <= most),
        describe_examples(persona) if with_examples else "",
    ]
    return "\n".join(filter(None, lines))
