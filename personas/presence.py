"""Those who are in a scene, as anyone there would see them."""

from collections.abc import Sequence

from inference.tokens import clip_to_tokens
from personas.models import Character
from personas.voicing import name_macros
from turns.models import Player

# A crowd is named only in part, because these words are never dropped from a prompt.
MOST_NAMED = 8
LOOKS_TOKENS = 120


def describe_players(players: Sequence[Player]) -> str:
    looks = [
        (str(each), "; ".join(filter(None, [each.pronouns, each.appearance]))) for each in players
    ]
    return _describe(looks)


def describe_characters(characters: Sequence[Character]) -> str:
    personas = [each.persona for each in characters]
    return _describe([(each.name, name_macros(each).expand(each.archetype)) for each in personas])


def _describe(looks: Sequence[tuple[str, str]]) -> str:
    named = looks[:MOST_NAMED]
    entries = [
        f"{name} ({clip_to_tokens(' '.join(look.split()), LOOKS_TOKENS // len(named))})"
        if look
        else name
        for name, look in named
    ]
    return ", ".join(entries) + (
        f" and {len(looks) - len(named)} more" if looks[MOST_NAMED:] else ""
    )
