"""The inputs of one tick: the character, its surroundings, the clock and a seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

from django.db.models import Q

from memory.scope import Scope
from personas.models import Character, Talk
from turns.models import Player

# A thought or a goal counts while the memory that it is about does.
STILL_COUNTS = Q(memory__isnull=True) | Q(memory__valid=True)


class Book(NamedTuple):
    """A story or a card that a character may read."""

    id: int
    title: str
    text: str
    secret: bool = False


@dataclass(frozen=True)
class Surroundings:
    """What the adventure tells a tick. The two functions are called only when needed."""

    initiative: str
    calls_per_hour: int
    list_books: Callable[[], Sequence[Book]]
    is_in_scene: Callable[[], bool]
    player: Player | None = None
    # The conversation that the player has on screen. A game's player is present in all.
    viewing_id: int | None = None


@dataclass(frozen=True)
class TickContext:
    character: Character
    surroundings: Surroundings
    # On the character's clock.
    now: float
    rng: Random
    # The memories that the character may think of: only what those present may know.
    scope: Scope
    talk: Talk | None = None
