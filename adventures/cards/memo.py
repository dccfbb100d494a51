import threading
from typing import Any, TypeVar

from cachetools import LRUCache

K = TypeVar("K")
V = TypeVar("V")


class Memo(LRUCache[K, V]):
    """A cache that threads share, for results of which only some may be kept."""

    def __init__(self, limit: int) -> None:
        super().__init__(limit)
        self._lock = threading.Lock()

    def get(self, key: K, default: Any = None) -> Any:
        with self._lock:
            return super().get(key, default)

    def keep(self, key: K, value: V) -> V:
        with self._lock:
            self[key] = value
        return value
