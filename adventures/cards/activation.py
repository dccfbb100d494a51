"""Find the cards that fire for one reply: by keys in recent turns, by timers, or by other cards."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from adventures.cards.conditions import CardSpec
from adventures.cards.groups import find_losers
from adventures.cards.keys import Key
from prose.macros import reveal_hidden_keys

FindKeys = Callable[[str], tuple[Key, ...]]


class Line(NamedTuple):
    """A turn's text, as the narrator or character knows it."""

    text: str
    # Seeds the probability rolls while this is the last line.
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

    def shows(self, key: Key, card: CardSpec) -> bool:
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


class CardLookup:
    """Cards, indexed by what can make them fire. A card's number is its index in `cards`."""

    def __init__(self, cards: Iterable[CardSpec]) -> None:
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
class Activation:
    """The cards for one reply, with a reason for each that fired or was withheld."""

    catalog: CardLookup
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
    _chained: dict[Key, CardSpec] = field(default_factory=dict)
    _unread: list[CardSpec] = field(default_factory=list)
    _level: int = 0
    # Cards in inclusion groups wait here until all their rivals of the same round are known.
    _rivals: dict[int, str] = field(default_factory=dict)
    _taken_groups: set[str] = field(default_factory=set)

    def play(self) -> "Activation":
        cards = self.catalog.cards
        for number, age in sorted(self.timers.items()):
            if age <= cards[number].sticky:
                self._fire(number, f"sticky for {_count_turns(cards[number].sticky - age)} more")
        self._try(self.catalog.always_on)
        for key in self.scan.ages:
            self._try(self.catalog.by_key.get(key, ()), key)
        self._settle_groups()
        if self._unread:
            for level in sorted(self.catalog.by_recursion_level) or [1]:
                self._level = level
                self._try(self.catalog.by_recursion_level.get(level, ()))
                self._follow_chains()
        return self

    def _follow_chains(self) -> None:
        """Add the cards that the fired cards' own text fires, the nearest first."""
        while self._unread or self._rivals:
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
            self._settle_groups()

    def _try(self, numbers: Iterable[int], key: Key | None = None) -> None:
        for number in numbers:
            card = self.catalog.cards[number]
            is_settled = number in self.fired or number in self.withheld or number in self._rivals
            if is_settled or card.delay_until_recursion > self._level:
                continue
            if why := self._find_cause(card, (key,) if key else card.primary):
                if obstacle := self._find_obstacle(number, card):
                    self.withheld[number] = f"{obstacle} ({why})"
                elif card.groups:
                    self._rivals[number] = why
                else:
                    self._roll(number, why)

    def _settle_groups(self) -> None:
        rivals, self._rivals = self._rivals, {}
        cards = {number: self.catalog.cards[number] for number in rivals}
        losers = find_losers(cards, taken=self._taken_groups, score=self._score, seed=self.seed)
        for number, why in rivals.items():
            if number in losers:
                self.withheld[number] = f'gave way in the group "{losers[number]}" ({why})'
            else:
                self._roll(number, why)

    def _score(self, card: CardSpec) -> int:
        """Count the keys that are there. Secondary ones count only where they are wanted."""
        primary = sum(self._is_present(key, card) for key in card.primary)
        secondary = [self._is_present(key, card) for key in card.secondary]
        are_wanted = card.secondary_logic in ("any", "all") and card.accepts(secondary)
        return primary + (sum(secondary) if card.primary and are_wanted else 0)

    def _roll(self, number: int, why: str) -> None:
        if (card := self.catalog.cards[number]).wins_roll(self.seed):
            self._fire(number, why)
        else:
            self.withheld[number] = f"missed its {card.probability}% chance ({why})"

    def _find_cause(self, card: CardSpec, keys: Iterable[Key]) -> str:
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

    def _is_present(self, key: Key, card: CardSpec) -> bool:
        return self.scan.shows(key, card) or (key in self._chained and not card.exclude_recursion)

    def _find_obstacle(self, number: int, card: CardSpec) -> str:
        if self.length < card.delay:
            return f"delayed until there are {card.delay} turns"
        if number in self.timers:
            return f"cooling down for {_count_turns(card.timer_turns - self.timers[number])} more"
        return ""

    def _fire(self, number: int, why: str) -> None:
        self.fired[number] = why
        card = self.catalog.cards[number]
        self._taken_groups.update(card.groups)
        if card.fires_others:
            self._unread.append(card)


def _count_turns(count: int) -> str:
    return "1 turn" if count == 1 else f"{count} turns"
