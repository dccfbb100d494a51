"""The two clients: one that blocks, and one that is awaited."""

from typing import Any, Self, Unpack

import httpx2

from hearsay_client.calls import Call
from hearsay_client.connections import AsyncConnection, Connection
from hearsay_client.game import Adventure, Game, join_path
from hearsay_client.methods import C, Remote, sends
from hearsay_client.values import ChatDefaults


class BaseHearsay(Remote[C]):
    @sends
    def game(self, name: str) -> Call[Game[C]]:
        """Find or make your world and adventure of this name."""
        return Call(
            "PUT",
            f"{self.path}/games/{join_path(name)}",
            lambda answer: Game(self.connection, answer["adventure"], answer["world"]),
        )

    def adventure(self, adventure_id: str) -> Adventure[C]:
        """Use an adventure that exists, as a player's token must. It sends nothing."""
        return Adventure(self.connection, adventure_id)

    @sends
    def request(self, method: str, path: str, body: object = None) -> Call[Any]:
        """Call any route under `/api/`, once, and return its JSON."""
        return Call(method, path, lambda answer: answer, body, may_retry=False)


class Hearsay(BaseHearsay[Connection]):
    """A client of one Hearsay server. Threads may share it."""

    def __init__(self, url: str, token: str, **defaults: Unpack[ChatDefaults]) -> None:
        super().__init__(Connection(httpx2.Client, url, token, defaults), "game/v1")

    def close(self) -> None:
        self.connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncHearsay(BaseHearsay[AsyncConnection]):
    """Like `Hearsay`, but each call is awaited, and each stream read with `async for`."""

    def __init__(self, url: str, token: str, **defaults: Unpack[ChatDefaults]) -> None:
        super().__init__(AsyncConnection(httpx2.AsyncClient, url, token, defaults), "game/v1")

    async def aclose(self) -> None:
        await self.connection.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
