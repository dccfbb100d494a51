"""Keeping what was built from a thread between recalls, within a limit of bytes."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar


class Measurable(Protocol):
    @property
    def size_bytes(self) -> int: ...


T = TypeVar("T", bound=Measurable)


@dataclass
class _Entry(Generic[T]):
    value: T
    counted_bytes: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


class Cache(Generic[T]):
    """Drops the least recently used values first, but never the last one."""

    def __init__(self, create: Callable[[], T], *, limit_bytes: int) -> None:
        self._create = create
        self._limit_bytes = limit_bytes
        self._entries: OrderedDict[Hashable, _Entry[T]] = OrderedDict()
        self._size_bytes = 0
        self._lock = threading.Lock()

    @contextmanager
    def borrow(self, key: Hashable) -> Iterator[T]:
        """Lend a key's value, new if need be, to one caller at a time. It may grow meanwhile."""
        with self._lock:
            if key not in self._entries:
                self._entries[key] = _Entry(self._create())
            self._entries.move_to_end(key)
            entry = self._entries[key]
        with entry.lock:
            try:
                yield entry.value
            finally:
                self._recount(key, entry)

    def discard(self, is_stale: Callable[[Any], bool]) -> None:
        with self._lock:
            for key in list(filter(is_stale, self._entries)):
                self._size_bytes -= self._entries.pop(key).counted_bytes

    def _recount(self, key: Hashable, entry: _Entry[T]) -> None:
        with self._lock:
            if self._entries.get(key) is entry:
                self._size_bytes += entry.value.size_bytes - entry.counted_bytes
                entry.counted_bytes = entry.value.size_bytes
            while self._size_bytes > self._limit_bytes and len(self._entries) > 1:
                self._size_bytes -= self._entries.popitem(last=False)[1].counted_bytes
