"""What a character is given to answer with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from memory.context import Lore
from memory.models import Mind
from memory.scope import Scope
from personas.models import Character
from turns.models import Player
from turns.replies.tuning import Tuning


@dataclass(frozen=True)
class Cues:
    """What a game asks of one reply. None of it is remembered."""

    situation: str = ""
    allowed_actions: tuple[str, ...] = ()
    max_tokens: int | None = None
    timeout_seconds: float | None = None


@dataclass(frozen=True)
class Stage:
    character: Character
    scope: Scope
    tuning: Tuning
    # The cards that this character may know, as fired by the latest lines.
    find_lore: Callable[[Sequence[str]], Lore]
    scan_depth: int
    # Everyone who will read the reply.
    players: Sequence[Player]
    # Every mind that will hear it, the speaker's too.
    witnesses: Sequence[Mind]
    place: str = ""
    company: Sequence[Character] = ()
