"""Choose what a tick does: a pure function of the state, the clock and a seed."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from random import Random
from typing import NamedTuple

from django.db import models

# However many thoughts there are, this much of the weight stays with the default action.
DEFAULT_SHARE = 0.75
LEAVE_AFTER_SECONDS = 5 * 60
# A player who has been gone this long is welcomed back.
AWAY_SECONDS = 20 * 60
TALK_PRIORITY = 80


class Initiative(models.TextChoices):
    OFF = "off"
    CALM = "calm"
    LIVELY = "lively"


# How long a player must be silent before the first unprompted line, and before the second.
QUIET_SECONDS: Mapping[str, tuple[float, float]] = {
    Initiative.CALM: (40, 130),
    Initiative.LIVELY: (15, 50),
}


class Move(StrEnum):
    # The default action of the active goal.
    CARRY_ON = "carry on"
    THINK = "think"
    LEAVE = "leave"
    WELCOME = "welcome back"


class Option(NamedTuple):
    move: Move
    weight: float
    why: str = ""
    thought_id: int | None = None


@dataclass(frozen=True)
class TalkOutlook:
    is_open: bool
    silent_seconds: float
    away_seconds: float
    farewell: bool = False
    # The two are no longer in one place, or not looking at the same conversation.
    parted: bool = False
    # The player was really gone for some time, and not just silent.
    was_absent: bool = False


@dataclass(frozen=True)
class Outlook:
    # The decayed weight of each thought that may be picked, by id.
    thoughts: Mapping[int, float]
    # The talk with the player who is present, if they have ever spoken.
    talk: TalkOutlook | None = None
    top_priority: int = 0


def list_options(outlook: Outlook) -> list[Option]:
    """Return what the character might do now. The weights add up to 1."""
    if forced := outlook.talk and _find_forced_move(outlook.talk, outlook.top_priority):
        return [forced]
    total = sum(outlook.thoughts.values())
    scale = (1 - DEFAULT_SHARE) / max(1.0, total)
    pulls = [Option(Move.THINK, weight * scale, "", pk) for pk, weight in outlook.thoughts.items()]
    return [Option(Move.CARRY_ON, 1 - total * scale), *pulls]


def choose(options: list[Option], rng: Random) -> Option:
    return rng.choices(options, [option.weight for option in options])[0]


def is_time_to_speak(initiative: str, silent_seconds: float, lines_said: int) -> bool:
    waits = QUIET_SECONDS.get(initiative, ())
    return lines_said < len(waits) and silent_seconds >= waits[lines_said]


def _find_forced_move(talk: TalkOutlook, top_priority: int) -> Option | None:
    if not talk.is_open:
        is_back = talk.away_seconds >= AWAY_SECONDS and not talk.parted
        return Option(Move.WELCOME, 1, "the player is back") if is_back else None
    if talk.farewell:
        return Option(Move.LEAVE, 1, "a farewell")
    if talk.silent_seconds >= LEAVE_AFTER_SECONDS:
        return Option(Move.LEAVE, 1, "a long silence")
    if top_priority > TALK_PRIORITY and talk.silent_seconds >= LEAVE_AFTER_SECONDS / 2:
        return Option(Move.LEAVE, 1, "a more urgent goal")
    return None
