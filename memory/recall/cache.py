"""An LRU cache of per-thread search data, bounded in bytes."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from cachetools import LRUCache


class Measurable(Protocol):
    @property
    def size_bytes(self) -> int: ...


T = TypeVar("T", bound=Measurable)


@dataclass
class _Entry(Generic[T]):
    value: T
    lock: threading.Lock = field(default_factory=threading.Lock)


class Cache(Generic[T]):
    """Drops the least recently used values first, but never the last one."""

    def __init__(self, create: Callable[[], T], *, limit_bytes: int) -> None:
        self._create = create
        self._entries: LRUCache[Hashable, _Entry[T]] = LRUCache(
            limit_bytes, getsizeof=lambda entry: min(entry.value.size_bytes, limit_bytes)
        )
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, key: Hashable) -> Iterator[T]:
        """Yield a key's value, created if missing, to one caller at a time, who may grow it."""
        with self._lock:
            if key not in self._entries:
                self._entries[key] = _Entry(self._create())
            entry = self._entries[key]
        with entry.lock:
            try:
                yield entry.value
            finally:
                with self._lock:
                    if self._entries.get(key) is entry:
                        self._entries[key] = entry  # Counts its size again.

    def discard(self, is_stale: Callable[[Any], bool]) -> None:
        with self._lock:
            for key in list(filter(is_stale, self._entries)):
                del self._entries[key]
