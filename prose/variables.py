"""The variables that macros read and change, by SillyTavern's rules."""

import json
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

NAME_LIMIT = 200
VALUE_LIMIT = 8_000
# Each name that a turn reads costs a query, and each that it sets a row.
NAMES_LIMIT = 300


class Key(NamedTuple):
    name: str
    # It belongs to the whole adventure, and not to one conversation.
    is_global: bool = False


class OverLimit(ValueError):
    """Its message is for the player."""


@dataclass
class Variables:
    """The variables as one turn sees them: its own changes, laid over the stored values."""

    load: Callable[[Key], str] = lambda _: ""
    # How many more characters of values may be put into texts.
    room: int = 4 * VALUE_LIMIT
    written: dict[Key, str] = field(default_factory=dict)
    loaded: dict[Key, str] = field(default_factory=dict)

    def copy(self) -> "Variables":
        """Return the same values, whose changes from now on don't reach these."""
        return replace(self, written=dict(self.written))

    @property
    def changes(self) -> dict[Key, str]:
        """The values that now differ from the stored ones."""
        return {key: value for key, value in self.written.items() if value != self.loaded[key]}

    def replace_changes(self, changes: Mapping[Key, str]) -> None:
        self.loaded = {key: self.load(key) for key in changes}
        self.written = dict(changes)

    def insert(self, key: Key) -> str:
        """Return a value for a text, if there is room for it."""
        if len(value := self.get(key)) > self.room:
            raise OverLimit(f"The variable “{key.name}” is left out: variables add too much text.")
        self.room -= len(value)
        return value

    def get(self, key: Key) -> str:
        if key not in self.loaded:
            _check_key(key, others=len(self.loaded))
            self.loaded[key] = self.load(key)
        return self.written.get(key, self.loaded[key])

    def set(self, key: Key, value: str) -> None:
        if len(value) > VALUE_LIMIT:
            raise OverLimit(
                f"The variable “{key.name}” is unchanged: it would grow past "
                f"{VALUE_LIMIT:,} characters."
            )
        self.get(key)
        self.written[key] = value

    def add(self, key: Key, more: str) -> None:
        self.set(key, add_values(self.get(key), more))


def add_values(value: str, more: str) -> str:
    """Add numbers, append to a JSON list, and join anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(value), list):
            longer = json.dumps([*items, more], ensure_ascii=False, separators=(",", ":"))
            # No database stores half of a surrogate pair, so it stays the escape that it was.
            return longer.encode(errors="backslashreplace").decode()
    with suppress(ValueError):
        if math.isfinite(total := float(value.strip() or 0) + float(more.strip() or 0)):
            return f"{total:.15g}"
    return value + more


def _check_key(key: Key, *, others: int) -> None:
    if not 0 < len(key.name) <= NAME_LIMIT:
        raise OverLimit(f"A variable is ignored: its name must have 1 to {NAME_LIMIT} characters.")
    if others >= NAMES_LIMIT:
        raise OverLimit(f"Some variables are ignored: one turn may use {NAMES_LIMIT} of them.")
