"""Who is there and who is typing.

No process keeps a list. Each socket announces its own player, a newcomer asks the others to
answer, and a page forgets whoever it hasn't heard of for a while.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal

State = Literal["here", "typing", "away"]


@dataclass(frozen=True)
class Presence:
    player: int
    name: str
    state: State = "here"
    # Where the typing is, and who may know of it.
    conversation: int | None = None
    audience: str | None = None

    def describe(self, audiences: Collection[str]) -> dict[str, Any]:
        """Return the event for someone in these audiences."""
        event = {"type": "presence", "player": self.player, "name": self.name, "state": self.state}
        if self.state != "typing":
            return event
        if self.audience in audiences:
            return event | {"conversation": self.conversation}
        return event | {"state": "here"}
