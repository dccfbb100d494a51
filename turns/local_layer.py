"""The channel layer of one process.

Channels' in-memory layer walks every socket and group for each message that it sends or receives,
so for each chunk of a reply. This one looks only at the group that is addressed.
"""

import asyncio
from contextlib import suppress
from typing import Any
from uuid import uuid4

from channels.layers import BaseChannelLayer

Message = dict[str, Any]


class LocalLayer(BaseChannelLayer):
    """Receivers share a message, so they must not change it. A full channel misses it."""

    extensions = ["groups", "flush"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.channels: dict[str, asyncio.Queue[Message]] = {}
        self.groups: dict[str, set[str]] = {}

    async def new_channel(self, prefix: str = "specific.") -> str:
        """Open a channel that lasts as long as the calling task: a socket's consumer."""
        channel = f"{prefix}!{uuid4().hex}"
        self._open(channel)
        if task := asyncio.current_task():
            task.add_done_callback(lambda _: self._close(channel))
        return channel

    async def receive(self, channel: str) -> Message:
        return await self._open(channel).get()

    async def send(self, channel: str, message: Message) -> None:
        if "!" not in channel:
            self._open(channel)
        self._deliver(channel, message)

    async def group_add(self, group: str, channel: str) -> None:
        self._open(channel)
        self.groups.setdefault(group, set()).add(channel)

    async def group_discard(self, group: str, channel: str) -> None:
        self._leave(group, channel)

    async def group_send(self, group: str, message: Message) -> None:
        self.post(group, message)

    async def flush(self) -> None:
        for channel in list(self.channels):
            self._close(channel)

    def post(self, group: str, message: Message) -> None:
        """Send to a group without waiting. Call it on the sockets' loop."""
        for channel in self.groups.get(group, ()):
            self._deliver(channel, message)

    def _open(self, channel: str) -> asyncio.Queue[Message]:
        if channel not in self.channels:
            self.channels[channel] = asyncio.Queue(self.capacity)
        return self.channels[channel]

    def _deliver(self, channel: str, message: Message) -> None:
        with suppress(KeyError, asyncio.QueueFull):
            self.channels[channel].put_nowait(message)

    def _leave(self, group: str, channel: str) -> None:
        self.groups.get(group, set()).discard(channel)
        if not self.groups.get(group):
            self.groups.pop(group, None)

    def _close(self, channel: str) -> None:
        self.channels.pop(channel, None)
        for group in [name for name, members in self.groups.items() if channel in members]:
            self._leave(group, channel)
