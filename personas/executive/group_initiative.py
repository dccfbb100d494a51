"""Decide, with no model, whether a character answers a line that was addressed to nobody."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

from personas.executive.tick_choice import Initiative


class Eagerness(NamedTuple):
    # How many lines the players have to themselves after any character has spoken.
    resting_lines: int
    # What each further line adds to the chance that someone joins in, and the most that it gets to.
    step: float
    ceiling: float


EAGERNESS: Mapping[str, Eagerness] = {
    Initiative.CALM: Eagerness(3, 0.1, 0.3),
    Initiative.LIVELY: Eagerness(2, 0.2, 0.6),
}
QUESTION_FACTOR = 1.5
# No rule looks further back than this.
LOOKED_BACK_LINES = 12


def rate_chance(initiative: str, speakers: Sequence[int | None], text: str) -> float:
    """Return the chance that anyone joins in after `text`.

    `speakers` has the character who spoke each line, or None for a player, from that line back.
    """
    if (eagerness := EAGERNESS.get(initiative)) is None:
        return 0
    lines = next((age for age, each in enumerate(speakers) if each), len(speakers))
    chance = min(eagerness.ceiling, eagerness.step * max(0, lines - eagerness.resting_lines))
    return chance * QUESTION_FACTOR if text.rstrip().endswith(("?", "？")) else chance


def choose_speaker(characters: Sequence[int], speakers: Sequence[int | None], rng: Random) -> int:
    """Return who joins in. The longer a character has listened, the likelier it is."""
    weights = [
        1 + (speakers.index(each) if each in speakers else LOOKED_BACK_LINES) for each in characters
    ]
    return rng.choices(characters, weights)[0]
