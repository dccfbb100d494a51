"""How much of its account's reach a credential carries."""

import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Grant:
    """A session carries all of it, and a token what it was issued with."""

    token_id: int | None = None
    # Reaches only this world and its adventures.
    world_id: int | None = None
    # Plays, but neither authors, moderates nor administers.
    play_only: bool = False
    # Is this one player, and no more than a guest in that player's adventure.
    player_id: int | None = None
    # As a Unix time.
    expires_at: float | None = None

    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= time.time()
