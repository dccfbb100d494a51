"""Sending to Redis from a thread of its own, so that nobody waits for a Redis that is down."""

import atexit
import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

WAITING_ITEMS = 10_000
EXIT_PATIENCE_SECONDS = 2

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Outbox(Generic[T]):
    """Sends items in the order given, and together if they have queued up. At most once."""

    def __init__(self, name: str, send: Callable[[list[T]], None]) -> None:
        self._name = name
        self._send = send
        self._waiting: deque[T] = deque(maxlen=WAITING_ITEMS)
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None
        self._is_sending = False
        self._is_failing = False

    def put(self, item: T) -> None:
        with self._changed:
            self._waiting.append(item)
            self._changed.notify_all()
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name=self._name, daemon=True)
                self._thread.start()
                # A command ends as soon as it has made its change.
                atexit.register(self.flush, EXIT_PATIENCE_SECONDS)

    def flush(self, seconds: float) -> bool:
        """Wait until all is sent or lost, and say whether that happened in time."""
        with self._changed:
            return self._changed.wait_for(lambda: not (self._waiting or self._is_sending), seconds)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._is_sending = False
                self._changed.notify_all()
                batch = list(self._changed.wait_for(lambda: self._waiting))
                self._waiting.clear()
                self._is_sending = True
            try:
                self._send(batch)
            except Exception as error:
                if not self._is_failing:
                    logger.warning("Redis takes no %s (%s)", self._name, type(error).__name__)
                self._is_failing = True
            else:
                self._is_failing = False
