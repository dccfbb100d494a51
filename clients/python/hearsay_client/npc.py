"""Talking to a character, and telling it things."""

from collections.abc import Iterable
from typing import Any, Unpack
from uuid import uuid4

from hearsay_client.calls import Call, Drafts
from hearsay_client.errors import HearsayError
from hearsay_client.methods import C, Remote, sends, streams
from hearsay_client.values import (
    Audience,
    ChatOptions,
    Memory,
    NpcChanges,
    NpcStatus,
    Observation,
    RecallOptions,
    Reply,
    Tick,
    TickOptions,
)

# The server keeps a line's timeout, so that the holding line is the persona's own. This is how
# much longer the client waits for it.
GRACE_SECONDS = 1


class Npc(Remote[C]):
    """One character in one adventure."""

    @sends
    def chat(self, player_id: str, text: str, **options: Unpack[ChatOptions]) -> Call[Reply]:
        """Say something. If the server or its model fails, the reply is `degraded`.

        With `strict`, it raises instead.
        """
        return self._prepare_line(player_id, text, options)

    @streams
    def stream(self, player_id: str, text: str, **options: Unpack[ChatOptions]) -> Drafts:
        """Like `chat`, but yield the reply as it is written. The last draft has the `reply`."""
        return Drafts(self._prepare_line(player_id, text, options))

    @sends
    def observe(self, events: Iterable[Observation], **audience: Unpack[Audience]) -> Call[int]:
        """Tell it what it saw or heard. Return how many of the events were new to it."""
        body = {**audience, "events": add_refs(events)}
        return Call("POST", f"{self.path}/observe", lambda answer: answer["stored"], body)

    @sends
    def recall(
        self, player_id: str, query: str, **options: Unpack[RecallOptions]
    ) -> Call[list[Memory]]:
        """List what it would recall with this player, the best first."""
        return Call(
            "POST",
            f"{self.path}/recall",
            lambda answer: [Memory.read(each) for each in answer["memories"]],
            {**options, "player_id": player_id, "query": query},
        )

    @sends
    def tick(self, **options: Unpack[TickOptions]) -> Call[Tick]:
        """Let it take one step of its own, in which it may speak. A tick is never sent twice."""
        return Call("POST", f"{self.path}/tick", Tick.read, options, may_retry=False)

    @sends
    def status(self, player_id: str) -> Call[NpcStatus]:
        """Say where it is, and how it feels toward this player."""
        return Call("GET", self.path, NpcStatus.read, query={"player_id": player_id})

    @sends
    def update(self, **changes: Unpack[NpcChanges]) -> Call[NpcStatus]:
        """Move it, or set its mood or trust: toward one player, if you name one."""
        return Call("PATCH", self.path, NpcStatus.read, changes)

    def _prepare_line(self, player_id: str, text: str, options: ChatOptions) -> Call[Reply]:
        body: dict[str, Any] = {**self.connection.defaults, **options}
        timeout, holding_line = body.pop("timeout"), body.pop("holding_line")
        body |= {"player_id": player_id, "text": text, "timeout_ms": round(timeout * 1000)}
        body["request_id"] = body.get("request_id") or uuid4().hex

        def hold(error: HearsayError) -> Reply:
            return Reply(holding_line, degraded=True, warnings=[str(error)])

        return Call(
            "POST",
            f"{self.path}/chat",
            Reply.read,
            body,
            timeout=timeout + GRACE_SECONDS,
            hold=None if body["strict"] else hold,
        )


def add_refs(events: Iterable[Observation]) -> list[dict[str, Any]]:
    """Give each event a `ref`, so that a retry stores none twice."""
    return [{**each, "ref": each.get("ref") or uuid4().hex} for each in events]
