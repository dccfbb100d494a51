"""The cluster's channel layer: each process passes on to its own sockets what Redis publishes.

It outlasts its Redis. With channels-redis, a consumer fails with every call that Redis misses, and
is not told of the messages that it lost meanwhile.
"""

import asyncio
import json
import logging
import time
from contextlib import suppress
from typing import Any

import redis.asyncio
from redis import Redis, RedisError
from redis.asyncio.client import PubSub

from turns.local_layer import LocalLayer, Message
from turns.outbox import Outbox

PREFIX = "hearsay"
GROUP_PREFIX = f"{PREFIX}__group__"
# Somebody is waiting for a read, but nobody for a write.
READ_TIMEOUT_SECONDS = 0.25
WRITE_TIMEOUT_SECONDS = 2
PING_SECONDS = 2
SILENCE_SECONDS = 6
RECONNECT_SECONDS = 1
NOTE_SECONDS = 150

# What every consumer is sent while its messages are being lost, and once when that has ended.
STALE = {"type": "forward", "event": {"type": "stale"}}
RECHECK = {"type": "recheck"}

logger = logging.getLogger(__name__)


class RedisLayer(LocalLayer):
    """Also takes messages from any thread, and short-lived notes, all in one order."""

    def __init__(self, url: str) -> None:
        super().__init__(capacity=0)
        self._url = url
        self._reader = Redis.from_url(url, **_limit_waits(READ_TIMEOUT_SECONDS))
        self._writer = Redis.from_url(url, **_limit_waits(WRITE_TIMEOUT_SECONDS))
        self.outbox = Outbox("live events", self._write)
        self._listener: asyncio.Task[None] | None = None
        self._pubsub: PubSub | None = None
        self._subscribed: set[str] = set()
        self._has_lost_messages = False

    async def new_channel(self, prefix: str = "specific.") -> str:
        channel = await super().new_channel(prefix)
        # A channel is reached as a group of one.
        await self.group_add(channel, channel)
        return channel

    async def send(self, channel: str, message: Message) -> None:
        self.post(channel, message)

    async def group_add(self, group: str, channel: str) -> None:
        await super().group_add(group, channel)
        if self._listener is None or self._listener.done():
            self._has_tried = asyncio.Event()
            self._listener = asyncio.create_task(self._keep_listening())
        await self._has_tried.wait()
        if self._pubsub and group not in self._subscribed:
            self._subscribed.add(group)
            with suppress(RedisError):
                await self._pubsub.subscribe(GROUP_PREFIX + group)

    def post(self, group: str, message: Message) -> None:
        self.outbox.put(("PUBLISH", GROUP_PREFIX + group, json.dumps(message)))

    def write_note(self, key: str, text: str) -> None:
        name = f"{PREFIX}.{key}"
        self.outbox.put(("SETEX", name, NOTE_SECONDS, text) if text else ("DEL", name))

    def read_note(self, key: str) -> str:
        try:
            text: Any = self._reader.get(f"{PREFIX}.{key}")
        except RedisError:
            return ""
        return text.decode() if text else ""

    def _write(self, commands: list[tuple[Any, ...]]) -> None:
        with self._writer.pipeline(transaction=False) as pipeline:
            for command in commands:
                pipeline.execute_command(*command)
            pipeline.execute()

    async def _keep_listening(self) -> None:
        while True:
            try:
                client = redis.asyncio.from_url(self._url, **_limit_waits(WRITE_TIMEOUT_SECONDS))
                async with client, client.pubsub() as pubsub:
                    await self._listen(pubsub)
            except (RedisError, OSError) as error:
                if not self._has_lost_messages:
                    logger.warning("Sockets have lost Redis (%s)", type(error).__name__)
            finally:
                self._pubsub, self._has_lost_messages = None, True
                self._has_tried.set()
            self._tell_all(STALE)
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _listen(self, pubsub: PubSub) -> None:
        # One subscription that never ends, so that the connection always answers as a subscriber's.
        await pubsub.subscribe(PREFIX)
        self._pubsub, self._subscribed = pubsub, set(self.groups)
        await pubsub.subscribe(PREFIX, *(GROUP_PREFIX + group for group in self._subscribed))
        self._has_tried.set()
        heard_at = tidied_at = time.monotonic()
        while True:
            if message := await pubsub.get_message(timeout=PING_SECONDS):
                heard_at = time.monotonic()
                self._take(message)
            elif time.monotonic() - heard_at > SILENCE_SECONDS:
                raise TimeoutError
            else:
                await pubsub.ping()
            if heard_at - tidied_at > PING_SECONDS:
                tidied_at = heard_at
                if emptied := self._subscribed - self.groups.keys():
                    self._subscribed -= emptied
                    await pubsub.unsubscribe(*(GROUP_PREFIX + group for group in emptied))

    def _take(self, message: dict[str, Any]) -> None:
        if self._has_lost_messages:
            self._has_lost_messages = False
            # One of those lost may have ended someone's access, so that comes before any other.
            self._tell_all(RECHECK)
            self._tell_all(STALE)
        if message["type"] == "message":
            group = message["channel"].decode().removeprefix(GROUP_PREFIX)
            super().post(group, json.loads(message["data"]))

    def _tell_all(self, message: Message) -> None:
        for channel in self.channels:
            self._deliver(channel, message)


def _limit_waits(seconds: float) -> dict[str, Any]:
    return {"socket_connect_timeout": seconds, "socket_timeout": seconds}
