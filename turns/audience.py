"""Who may read a turn or anything derived from it: everyone, one group or one player."""

from typing import NewType

Audience = NewType("Audience", str)

EVERYONE = Audience("everyone")
AUDIENCE_LENGTH = 32
GROUP_PREFIX = "group."
PLAYER_PREFIX = "player."


def for_player(player_id: int) -> Audience:
    return Audience(f"{PLAYER_PREFIX}{player_id}")


def for_group(group_id: int) -> Audience:
    return Audience(f"{GROUP_PREFIX}{group_id}")


def find_group_id(audience: str) -> int | None:
    return int(audience.removeprefix(GROUP_PREFIX)) if audience.startswith(GROUP_PREFIX) else None


def find_player_id(audience: str) -> int | None:
    return int(audience.removeprefix(PLAYER_PREFIX)) if audience.startswith(PLAYER_PREFIX) else None
