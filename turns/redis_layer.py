"""The cluster's channel layer: channels-redis's pub/sub layer, made to outlast its Redis.

In the original, a consumer fails with every call that Redis misses, and is not told of the
messages that it lost meanwhile. These classes override its private methods, so check them when it
is upgraded.
"""

import asyncio
import logging
import time
from contextlib import suppress
from typing import Any

from channels_redis.pubsub import (
    RedisPubSubChannelLayer,
    RedisPubSubLoopLayer,
    RedisSingleShardConnection,
)
from redis import Redis, RedisError
from redis.asyncio.client import PubSub

from turns.outbox import Outbox

PREFIX = "hearsay"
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


class RedisLayer(RedisPubSubChannelLayer):
    """Also takes messages from any thread, and short-lived notes, all in one order."""

    def __init__(self, url: str) -> None:
        host = {"address": url, **_limit_waits(WRITE_TIMEOUT_SECONDS)}
        super().__init__(hosts=[host], prefix=PREFIX)
        self._reader = Redis.from_url(url, **_limit_waits(READ_TIMEOUT_SECONDS))
        self._writer = Redis.from_url(url, **_limit_waits(WRITE_TIMEOUT_SECONDS))
        self.outbox = Outbox("live events", self._write)

    def post(self, group: str, message: dict[str, Any]) -> None:
        self.outbox.put(("PUBLISH", f"{PREFIX}__group__{group}", self.serialize(message)))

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

    def _get_layer(self) -> RedisPubSubLoopLayer:
        is_new = asyncio.get_running_loop() not in self._layers
        layer = super()._get_layer()
        if is_new:
            layer._shards = [_Subscriber(shard.host, layer) for shard in layer._shards]
        return layer


class _Subscriber(RedisSingleShardConnection):
    """Keeps the list of subscriptions itself, and renews them on each new connection."""

    def __init__(self, host: dict[str, Any], channel_layer: RedisPubSubLoopLayer) -> None:
        super().__init__(host, channel_layer)
        self._listening: PubSub | None = None
        self._has_lost_messages = False
        self._has_tried = asyncio.Event()

    async def publish(self, channel: str, message: bytes) -> None:
        self.channel_layer.channel_layer.outbox.put(("PUBLISH", channel, message))

    async def subscribe(self, channel: str) -> None:
        self._ensure_redis()
        self._ensure_receiver()
        await self._has_tried.wait()
        if channel not in self._subscribed_to:
            self._subscribed_to.add(channel)
            if self._listening:
                with suppress(RedisError):
                    await self._listening.subscribe(channel)

    async def unsubscribe(self, channel: str) -> None:
        self._subscribed_to.discard(channel)
        if self._listening:
            with suppress(RedisError):
                await self._listening.unsubscribe(channel)

    async def _do_receiving(self) -> None:
        while True:
            try:
                async with self._redis.pubsub() as pubsub:
                    await self._listen(pubsub)
            except (RedisError, OSError) as error:
                if not self._has_lost_messages:
                    logger.warning("Sockets have lost Redis (%s)", type(error).__name__)
            self._listening, self._has_lost_messages = None, True
            self._has_tried.set()
            self._tell_all(STALE)
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _listen(self, pubsub: PubSub) -> None:
        # One subscription that never ends, so that the connection always answers as a subscriber's.
        await pubsub.subscribe(PREFIX)
        self._listening = pubsub
        await pubsub.subscribe(PREFIX, *self._subscribed_to)
        self._has_tried.set()
        heard_at = time.monotonic()
        while True:
            if message := await pubsub.get_message(timeout=PING_SECONDS):
                heard_at = time.monotonic()
                self._take(message)
            elif time.monotonic() - heard_at > SILENCE_SECONDS:
                raise TimeoutError
            else:
                await pubsub.ping()

    def _take(self, message: dict[str, Any]) -> None:
        if self._has_lost_messages:
            self._has_lost_messages = False
            # One of those lost may have ended someone's access, so that comes before any other.
            self._tell_all(RECHECK)
            self._tell_all(STALE)
        if message["type"] == "message":
            self._receive_message(message)

    def _tell_all(self, message: dict[str, Any]) -> None:
        packed = self.channel_layer.channel_layer.serialize(message)
        for queue in self.channel_layer.channels.values():
            queue.put_nowait(packed)


def _limit_waits(seconds: float) -> dict[str, Any]:
    return {"socket_connect_timeout": seconds, "socket_timeout": seconds}
