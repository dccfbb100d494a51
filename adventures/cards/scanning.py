"""Where in the recent text each key was last seen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from adventures.cards.keys import Key
from adventures.cards.rules import Card

FindKeys = Callable[[str], tuple[Key, ...]]


class Line(NamedTuple):
    """A turn as its reader knows it."""

    text: str
    # Seeds the chances that are rolled while this is the last line.
    id: int = 0
    is_reply: bool = False


class Scan:
    def __init__(self, lines: Sequence[Line], find_keys: FindKeys) -> None:
        self._newest_first = [line.text for line in reversed(lines)]
        self._find_keys = find_keys
        self._ranges: dict[int, set[Key]] = {}
        # How many turns ago each key was last mentioned, the latest first.
        self.ages: dict[Key, int] = {}
        for age, text in enumerate(self._newest_first):
            for key in find_keys(text):
                self.ages.setdefault(key, age)

    def shows(self, key: Key, card: Card) -> bool:
        """Say whether the key is within as much of the text as this card looks at."""
        if key not in self.ages or self.ages[key] >= card.scan_turns:
            return False
        return not card.scan_characters or key in self._read_range(card.scan_characters)

    def _read_range(self, characters: int) -> set[Key]:
        if characters not in self._ranges:
            keys, left = set[Key](), characters
            for text in self._newest_first:
                if left > 0:
                    keys.update(self._find_keys(text[-left:]))
                left -= len(text)
            self._ranges[characters] = keys
        return self._ranges[characters]
