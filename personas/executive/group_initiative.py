"""Decide, with no model, whether a character answers a line that was addressed to nobody."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from typing import NamedTuple

import regex

from personas.executive.tick_choice import Initiative
from prose.addressee import list_addressees
from prose.posts import drop_unspoken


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

_QUESTION = regex.compile(r"[?？؟]|[吗嗎]\W*$")
_ANYONE = regex.compile(r"(?i)\bany(?:one|body)\b|有[人谁誰]")


def is_question(text: str) -> bool:
    return bool(_QUESTION.search(drop_unspoken(text)))


def is_for_the_room(text: str, others: Iterable[str], *, follows_player: bool) -> bool:
    """Say whether a line that names no character is for all there, and not for another player.

    `others` has the other players' names. A line that follows one of theirs is taken to answer it.
    """
    if list_addressees(text, {name: name for name in others}):
        return False
    return not follows_player or bool(_ANYONE.search(drop_unspoken(text)))


def rate_chance(initiative: str, speakers: Sequence[int | None], text: str) -> float:
    """Return the chance that anyone joins in after `text`.

    `speakers` has the character who spoke each line, or None for a player, from that line back.
    """
    if (eagerness := EAGERNESS.get(initiative)) is None:
        return 0
    lines = next((age for age, each in enumerate(speakers) if each), len(speakers))
    chance = min(eagerness.ceiling, eagerness.step * max(0, lines - eagerness.resting_lines))
    return chance * QUESTION_FACTOR if is_question(text) else chance


def choose_speaker(characters: Sequence[int], speakers: Sequence[int | None], rng: Random) -> int:
    """Return who joins in. The longer a character has listened, the likelier it is."""
    weights = [
        1 + (speakers.index(each) if each in speakers else LOOKED_BACK_LINES) for each in characters
    ]
    return rng.choices(characters, weights)[0]
