"""Rate limit counters: in Redis for a cluster, and otherwise in this process."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TypeVar

from django.conf import settings
from limits import RateLimitItem, parse
from limits.errors import StorageError
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import MovingWindowRateLimiter

from accounts.tokens import hash_secret

REDIS_TIMEOUT_SECONDS = 0.5
# How long a Redis that failed is left alone, so that one call waits for it and not every call.
REDIS_REST_SECONDS = 10

logger = logging.getLogger(__name__)

T = TypeVar("T")

_skip_redis_until: dict[str, float] = {}


@dataclass(frozen=True)
class Throttle:
    """Allows each key so many tries, such as `5/minute`. A key may be any text."""

    name: str
    rate: str

    def spend(self, key: object) -> int:
        """Count one try and return 0, or else return the seconds until one is allowed."""
        item, names = _parse(self.rate), self._name(key)
        if _call_limiter(lambda limiter: limiter.hit(item, *names)):
            return 0
        return max(1, self.get_wait(key))

    def get_wait(self, key: object) -> int:
        """Return the seconds until a try is allowed, without counting one."""
        window = _call_limiter(
            lambda limiter: limiter.get_window_stats(_parse(self.rate), *self._name(key))
        )
        return 0 if window.remaining else max(1, math.ceil(window.reset_time - time.time()))

    def clear(self, key: object) -> None:
        _call_limiter(lambda limiter: limiter.clear(_parse(self.rate), *self._name(key)))

    def _name(self, key: object) -> tuple[str, str]:
        return self.name, hash_secret(str(key))


def _call_limiter(question: Callable[[MovingWindowRateLimiter], T]) -> T:
    if settings.REDIS_URL and time.monotonic() > _skip_redis_until.get(settings.REDIS_URL, 0):
        try:
            return question(_get_shared_limiter(settings.REDIS_URL))
        except StorageError:
            _skip_redis_until[settings.REDIS_URL] = time.monotonic() + REDIS_REST_SECONDS
            logger.warning("Redis can't be reached, so this process counts tries by itself")
    return question(get_local_limiter())


@cache
def _parse(rate: str) -> RateLimitItem:
    return parse(rate)


@cache
def get_local_limiter() -> MovingWindowRateLimiter:
    return MovingWindowRateLimiter(MemoryStorage())


@cache
def _get_shared_limiter(url: str) -> MovingWindowRateLimiter:
    # Waits for another thread's import of it, or `limits` could get a half-imported module.
    import_module("redis")
    storage = RedisStorage(
        url,
        wrap_exceptions=True,
        socket_timeout=REDIS_TIMEOUT_SECONDS,
        socket_connect_timeout=REDIS_TIMEOUT_SECONDS,
    )
    return MovingWindowRateLimiter(storage)
