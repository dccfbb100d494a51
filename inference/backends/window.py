"""Remember a server's window: how many tokens a prompt and its reply may take together."""

import threading
import time
from collections.abc import Callable

FIRST_WAIT_SECONDS = 1.0
# A server can be restarted with another window.
REFRESH_SECONDS = 120.0


class NotYet(Exception):
    """The server is down or hasn't loaded the model, and may tell later."""


class ServedWindow:
    """Asks in a thread of its own. `ask` returns None for a server that never tells."""

    def __init__(self, ask: Callable[[], int | None]) -> None:
        self._ask = ask
        self._lock = threading.Lock()
        self._has_answered = threading.Event()
        self._wait_until: float | None = None
        self._due_at = float("-inf")
        self._awaits_load = False
        self._told: int | None = None
        self._named_in_error: int | None = None

    @property
    def known(self) -> int | None:
        """What has been learned so far. It neither asks nor waits."""
        return self._named_in_error or self._told

    def read(self) -> int | None:
        """Return the window. Only the first question is waited for, and briefly."""
        with self._lock:
            now = time.monotonic()
            self._wait_until = self._wait_until or now + FIRST_WAIT_SECONDS
            if now >= self._due_at:
                self._start_asking(after_reply=False)
        self._has_answered.wait(max(0.0, self._wait_until - now))
        return self.known

    def note_reply(self) -> None:
        """Ask again at once if the server couldn't tell before, since the model is now loaded."""
        with self._lock:
            if self._awaits_load:
                self._start_asking(after_reply=True)

    def note_overflow(self, tokens: int | None) -> None:
        """Take the window that an error named, until the server tells of a different one."""
        with self._lock:
            self._named_in_error = tokens or self._named_in_error
            if self._told and self._due_at < float("inf"):
                self._start_asking(after_reply=True)

    def _start_asking(self, *, after_reply: bool) -> None:
        self._due_at, self._awaits_load = float("inf"), False
        threading.Thread(
            target=self._update, args=[after_reply], name="window", daemon=True
        ).start()

    def _update(self, after_reply: bool) -> None:
        try:
            tokens, is_pending = self._ask(), False
        except NotYet:
            tokens, is_pending = self._told, True
        with self._lock:
            if tokens and tokens != self._told:
                self._named_in_error = None
            # A server that told before gets a second chance.
            if tokens or is_pending or self._told:
                self._due_at = time.monotonic() + REFRESH_SECONDS
            self._told = tokens
            self._awaits_load = is_pending and not after_reply
        self._has_answered.set()
