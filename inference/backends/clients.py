"""Keep an SDK client for each event loop, since connections can't move between loops."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from typing import Generic, Protocol, TypeVar

from inference.imports import IMPORT_LOCK


class Closable(Protocol):
    async def close(self) -> None: ...


ClientT = TypeVar("ClientT", bound=Closable)


class ClientsByLoop(Generic[ClientT]):
    def __init__(self, build: Callable[[], ClientT]) -> None:
        self._build = build
        self._held: dict[asyncio.AbstractEventLoop, tuple[ClientT, AsyncGenerator[None]]] = {}

    async def get(self) -> ClientT:
        """Return the running loop's client. Building one, which imports its SDK, blocks nobody."""
        loop = asyncio.get_running_loop()
        if loop not in self._held:
            client = await asyncio.to_thread(self._build_alone)
            if loop not in self._held:  # Another task may have been quicker.
                closer = self._close_with_loop(loop, client)
                self._held[loop] = (client, closer)
                await anext(closer)
        return self._held[loop][0]

    def _build_alone(self) -> ClientT:
        with IMPORT_LOCK:
            return self._build()

    async def _close_with_loop(
        self, loop: asyncio.AbstractEventLoop, client: ClientT
    ) -> AsyncGenerator[None]:
        # A loop has no shutdown hook, but it does close its suspended generators.
        try:
            yield
        finally:
            self._held.pop(loop, None)
            await client.close()
