"""Who a character is, in the words that every one of its prompts starts with."""

from personas.models import Persona
from personas.models.personas import split_lines

_STUBBORNNESS = (
    (0.3, "You are easily swayed."),
    (0.7, ""),
    (1.0, "You are stubborn: pleading and pressure rarely change your mind."),
)


def describe_persona(persona: Persona) -> str:
    """Return the part of a profile that holds no secret."""
    examples = " / ".join(split_lines(persona.example_lines))
    lines = [
        f"You are {persona.name}: {persona.archetype}",
        persona.description.strip(),
        persona.personality and f"Your personality: {persona.personality.strip()}",
        persona.scenario and f"The situation: {persona.scenario.strip()}",
        persona.tone and f"How you speak: {persona.tone}",
        persona.attachment_style and f"How you attach to people: {persona.attachment_style}",
        next(words for most, words in _STUBBORNNESS if persona.stubbornness <= most),
        examples and f"Things you might say: {examples}",
    ]
    return "\n".join(filter(None, lines))
