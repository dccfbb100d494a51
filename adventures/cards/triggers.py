"""Decide which story cards the recent text calls for."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from math import inf
from typing import Literal

from prose.matching import Matcher

# In turns: the action and the two exchanges before it.
DEFAULT_SCAN_DEPTH = 5

SecondaryLogic = Literal["any", "all", "not_any", "not_all"]


@dataclass(frozen=True)
class Card:
    """A piece of lore, and the conditions under which the narrator is reminded of it."""

    id: int
    title: str
    text: str
    keys: tuple[str, ...]
    always_on: bool = False
    secondary_keys: tuple[str, ...] = ()
    secondary_logic: SecondaryLogic = "any"
    scan_depth: int | None = None  # In turns, the action included.
    priority: int = 0
    fires_others: bool = False
    # Players may not read it.
    secret: bool = False


@dataclass(frozen=True)
class Firing:
    """A card that fired, with the reason in words that a player can read."""

    card: Card
    why: str


class Deck:
    """Cards indexed by key. It never changes once built, so threads may share it."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self.cards = tuple(cards)
        self._matcher = Matcher(
            key for card in self.cards for key in (*card.keys, *card.secondary_keys)
        )
        self._always_on = [index for index, card in enumerate(self.cards) if card.always_on]
        self._indexes_by_key: dict[str, list[int]] = defaultdict(list)
        for index, card in enumerate(self.cards):
            for key in card.keys:
                self._indexes_by_key[key].append(index)
        self._keys_in_text = [
            self._matcher.find(card.text) if card.fires_others else frozenset[str]()
            for card in self.cards
        ]
        self.max_scan_depth = max(map(_get_scan_depth, self.cards), default=0)

    def fire(self, recent: Sequence[str]) -> list[Firing]:
        """Return the cards that these turns fire, each once, the most worth keeping first.

        `recent` runs from the oldest turn to the action. Always-on cards lead, then higher
        priorities. Among equals the latest mention wins, and cards fired by cards come last.
        """
        ages = self._find_key_ages(recent)
        reasons = dict.fromkeys(self._always_on, "always on")
        for key, age in ages.items():
            for index in self._indexes_by_key.get(key, ()):
                card = self.cards[index]
                in_reach = index not in reasons and age < _get_scan_depth(card)
                if in_reach and _passes_secondary_keys(card, ages):
                    reasons[index] = f'key "{key}"'
        self._follow_chains(reasons, ages)

        firings = [Firing(self.cards[index], why) for index, why in reasons.items()]
        return sorted(
            firings, key=lambda firing: (not firing.card.always_on, -firing.card.priority)
        )

    def _find_key_ages(self, recent: Sequence[str]) -> dict[str, int]:
        """Return how many turns ago each key was last mentioned, the latest first."""
        ages: dict[str, int] = {}
        for age, text in enumerate(recent[::-1][: self.max_scan_depth]):
            for key in sorted(self._matcher.find(text)):
                ages.setdefault(key, age)
        return ages

    def _follow_chains(self, reasons: dict[int, str], ages: Mapping[str, int]) -> None:
        """Add the cards that the fired cards' own text fires, the nearest first."""
        sources = deque(reasons)
        while sources:
            source = sources.popleft()
            keys = self._keys_in_text[source]
            for key, index in self._look_up(keys):
                if index not in reasons and _passes_secondary_keys(self.cards[index], ages, keys):
                    reasons[index] = f'key "{key}" in the card "{self.cards[source].title}"'
                    sources.append(index)

    def _look_up(self, keys: Set[str]) -> Iterator[tuple[str, int]]:
        for key in sorted(keys):
            for index in self._indexes_by_key.get(key, ()):
                yield key, index


def _get_scan_depth(card: Card) -> int:
    return DEFAULT_SCAN_DEPTH if card.scan_depth is None else card.scan_depth


def _passes_secondary_keys(
    card: Card, ages: Mapping[str, int], keys_in_source: Set[str] = frozenset()
) -> bool:
    present = [
        key in keys_in_source or ages.get(key, inf) < _get_scan_depth(card)
        for key in card.secondary_keys
        if key.strip()
    ]
    if not present:
        return True
    match card.secondary_logic:
        case "any":
            return any(present)
        case "all":
            return all(present)
        case "not_any":
            return not any(present)
        case "not_all":
            return not all(present)
