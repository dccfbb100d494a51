"""Which cards fire at one moment: by the text, by their timers, and by each other."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from adventures.cards.keys import Key
from adventures.cards.rules import Card
from adventures.cards.scanning import FindKeys, Scan
from prose.macros import reveal_hidden_keys


class Catalog:
    """Cards, by what can make them fire. A card is known by its number in `cards`."""

    def __init__(self, cards: Iterable[Card]) -> None:
        self.cards = tuple(cards)
        self.always_on: list[int] = []
        self.by_key: dict[Key, list[int]] = defaultdict(list)
        self.by_secondary_key: dict[Key, list[int]] = defaultdict(list)
        self.by_recursion_level: dict[int, list[int]] = defaultdict(list)
        for number, card in enumerate(self.cards):
            if card.always_on:
                self.always_on.append(number)
            if card.delay_until_recursion:
                self.by_recursion_level[card.delay_until_recursion].append(number)
            for key in card.primary:
                self.by_key[key].append(number)
            for key in card.secondary:
                self.by_secondary_key[key].append(number)


@dataclass
class Deal:
    """One moment's cards, with a reason for each that fired and each that nearly did."""

    catalog: Catalog
    scan: Scan
    find_keys: FindKeys
    # How many turns the conversation has.
    length: int
    seed: int
    # How many turns ago each card fired, while its timers run.
    timers: Mapping[int, int]

    fired: dict[int, str] = field(default_factory=dict)
    withheld: dict[int, str] = field(default_factory=dict)
    # The keys in the text of fired cards, each with the first card that had it.
    _chained: dict[Key, Card] = field(default_factory=dict)
    _unread: list[Card] = field(default_factory=list)
    _level: int = 0

    def play(self) -> "Deal":
        cards = self.catalog.cards
        for number, age in sorted(self.timers.items()):
            if age <= cards[number].sticky:
                self._fire(number, f"sticky for {_count_turns(cards[number].sticky - age)} more")
        self._try(self.catalog.always_on)
        for key in self.scan.ages:
            self._try(self.catalog.by_key.get(key, ()), key)
        if self._unread:
            for level in sorted(self.catalog.by_recursion_level) or [1]:
                self._level = level
                self._try(self.catalog.by_recursion_level.get(level, ()))
                self._follow_chains()
        return self

    def _follow_chains(self) -> None:
        """Add the cards that the fired cards' own text fires, the nearest first."""
        while self._unread:
            sources, self._unread = self._unread, []
            fresh = []
            for source in sources:
                for key in self.find_keys(reveal_hidden_keys(source.text)):
                    if key not in self._chained:
                        self._chained[key] = source
                        fresh.append(key)
            for key in fresh:
                self._try(self.catalog.by_key.get(key, ()), key)
                self._try(self.catalog.by_secondary_key.get(key, ()))

    def _try(self, numbers: Iterable[int], key: Key | None = None) -> None:
        for number in numbers:
            card = self.catalog.cards[number]
            is_settled = number in self.fired or number in self.withheld
            if is_settled or card.delay_until_recursion > self._level:
                continue
            if why := self._find_cause(card, (key,) if key else card.primary):
                if obstacle := self._find_obstacle(number, card):
                    self.withheld[number] = f"{obstacle} ({why})"
                else:
                    self._fire(number, why)

    def _find_cause(self, card: Card, keys: Iterable[Key]) -> str:
        if card.always_on:
            return "always on"
        key = next((key for key in keys if self._is_present(key, card)), None)
        if key is None or not card.accepts([self._is_present(k, card) for k in card.secondary]):
            return ""
        if self.scan.shows(key, card):
            return f'key "{key.text}"'
        source = self._chained[key]
        if source.secret:
            return "a key in a hidden card"
        return f'key "{key.text}" in the card "{source.title}"'

    def _is_present(self, key: Key, card: Card) -> bool:
        return self.scan.shows(key, card) or (key in self._chained and not card.exclude_recursion)

    def _find_obstacle(self, number: int, card: Card) -> str:
        if self.length < card.delay:
            return f"delayed until there are {card.delay} turns"
        if number in self.timers:
            return f"cooling down for {_count_turns(card.timer_turns - self.timers[number])} more"
        return "" if card.wins_roll(self.seed) else f"missed its {card.probability}% chance"

    def _fire(self, number: int, why: str) -> None:
        self.fired[number] = why
        if (card := self.catalog.cards[number]).fires_others:
            self._unread.append(card)


def _count_turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count} turns"
