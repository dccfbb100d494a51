"""A running adventure, and the world in which its characters are written."""

from collections.abc import Iterable
from typing import Unpack
from urllib.parse import quote

from hearsay_client.calls import Call, Feed
from hearsay_client.methods import C, Remote, sends, streams
from hearsay_client.npc import Npc, add_refs
from hearsay_client.values import Observation, Persona, Save, State, StateChanges, Witnesses

# The server says something every 15 seconds, so a feed that is silent for this long is broken.
SILENCE_SECONDS = 40


def join_path(*parts: str) -> str:
    return "/".join(quote(part, safe="") for part in parts)


class Adventure(Remote[C]):
    """One running copy of a world, with all of its players."""

    def __init__(self, connection: C, adventure_id: str) -> None:
        super().__init__(connection, f"game/v1/adventures/{join_path(adventure_id)}")
        self.id = adventure_id

    def npc(self, slug: str) -> Npc[C]:
        return Npc(self.connection, self._route("npcs", slug))

    @sends
    def observe(self, events: Iterable[Observation], **who: Unpack[Witnesses]) -> Call[list[str]]:
        """Have several characters witness the same events. Return the witnesses' slugs."""
        body = {**who, "events": add_refs(events)}
        return Call("POST", self._route("observe"), lambda answer: answer["npcs"], body)

    @sends
    def state(self, player_id: str) -> Call[State]:
        """Read the shared state and one player's sheet."""
        return Call("GET", self._route("state"), State.read, query={"player_id": player_id})

    @sends
    def set_state(self, player_id: str, **changes: Unpack[StateChanges]) -> Call[State]:
        return Call("PATCH", self._route("state"), State.read, {**changes, "player_id": player_id})

    @sends
    def player_token(self, player_id: str, *, seconds: int = 3600) -> Call[str]:
        """Make a token that is safe to give to this player's own device."""
        body = {"player_id": player_id, "seconds": seconds}
        return Call("POST", self._route("player-tokens"), lambda answer: answer["token"], body)

    @sends
    def save(self, slot: str) -> Call[Save]:
        """Save the whole adventure, in place of any earlier save of this name."""
        return Call("PUT", self._route("saves", slot), Save.read)

    @sends
    def load(self, slot: str) -> Call[Save]:
        """Put the adventure back as it was saved. Its id and its players' tokens stay good."""
        return Call("POST", self._route("saves", slot, "load"), Save.read)

    @sends
    def saves(self) -> Call[list[Save]]:
        """List the saves, the newest first."""
        return Call("GET", self._route("saves"), lambda answer: [*map(Save.read, answer["saves"])])

    @streams
    def events(self, *, after: str | None = None, player_id: str | None = None) -> Feed:
        """Follow events, each once and in order. Wait out any outage, and raise only if refused.

        `after` is the `cursor` of the last event that you handled.
        """
        query = {"after": after or ""} | ({"player_id": player_id} if player_id else {})
        return Feed(Call("GET", self._route("events"), dict, query=query, timeout=SILENCE_SECONDS))

    def _route(self, *parts: str) -> str:
        return f"{self.path}/{join_path(*parts)}"


class Game(Adventure[C]):
    """An adventure whose characters you can write. `world` is its world's slug."""

    def __init__(self, connection: C, adventure_id: str, world: str) -> None:
        super().__init__(connection, adventure_id)
        self.world = world

    @sends
    def lock_persona(self, npc: str, **persona: Unpack[Persona]) -> Call[None]:
        """Make a character or replace these traits, and lock them against changes in play."""
        return self._put(persona, "npcs", npc, "persona")

    @sends
    def create_social_link(
        self,
        teller: str,
        hearer: str,
        *,
        relationship: str,
        leak_chance: float,
        mutual: bool = False,
    ) -> Call[None]:
        """Let one character pass on to another what it learns, with a chance from 0 to 1."""
        link = {"relationship": relationship, "leak_chance": leak_chance, "mutual": mutual}
        return self._put(link, "links", teller, hearer)

    def _put(self, body: object, *route: str) -> Call[None]:
        return Call("PUT", f"game/v1/worlds/{join_path(self.world, *route)}", lambda _: None, body)
