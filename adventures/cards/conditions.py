"""A card and its firing conditions as a plain value, with no database."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Literal

from adventures.cards.keys import Key
from memory.placement import Placement

# In turns: the action and the two exchanges before it.
DEFAULT_SCAN_DEPTH = 5
# Turns are seldom shorter on average, so this many of them fill a range given in characters.
SHORT_TURN_CHARACTERS = 50
CERTAIN_PERCENT = 100

# SillyTavern looks for the edges of words only round one word, and knows only ASCII letters.
_PHRASE_OR_OTHER_SCRIPT = re.compile(r"\S\s+\S|^[^\x00-\x7f]+$")

SecondaryLogic = Literal["any", "all", "not_any", "not_all"]


@dataclass(frozen=True)
class CardSpec:
    """A piece of lore, and the conditions under which a prompt gets it."""

    id: int
    title: str
    text: str
    keys: tuple[str, ...]
    always_on: bool = False
    secondary_keys: tuple[str, ...] = ()
    secondary_logic: SecondaryLogic = "any"
    case_sensitive: bool = False
    match_inside_words: bool = False
    wildcards: bool = False
    scan_depth: int | None = None  # In turns, the action included.
    scan_characters: int | None = None
    priority: int = 0
    order: int = 100
    probability: int = CERTAIN_PERCENT
    sticky: int = 0
    cooldown: int = 0
    delay: int = 0
    fires_others: bool = False
    exclude_recursion: bool = False
    delay_until_recursion: int = 0
    # Players may not read it.
    secret: bool = False
    phrases_inside_words: bool = False
    placement: Placement = Placement()  # noqa: RUF009 (a tuple)
    groups: tuple[str, ...] = ()
    group_override: bool = False
    group_weight: int = 100
    group_scoring: bool = False

    @cached_property
    def primary(self) -> tuple[Key, ...]:
        return self._qualify(self.keys)

    @cached_property
    def secondary(self) -> tuple[Key, ...]:
        return self._qualify(self.secondary_keys)

    @cached_property
    def scan_turns(self) -> int:
        if self.scan_characters:
            return self.scan_characters // SHORT_TURN_CHARACTERS + 1
        return self.scan_depth or DEFAULT_SCAN_DEPTH

    @property
    def timer_turns(self) -> int:
        """For how many turns after firing it is sticky or cooling down."""
        return self.sticky + self.cooldown

    @property
    def is_constant(self) -> bool:
        """Whether it is in every prompt."""
        may_miss = self.probability < CERTAIN_PERCENT or self.cooldown or self.groups
        return self.always_on and not may_miss

    def accepts(self, secondary_present: list[bool]) -> bool:
        if not secondary_present:
            return True
        match self.secondary_logic:
            case "any":
                return any(secondary_present)
            case "all":
                return all(secondary_present)
            case "not_any":
                return not any(secondary_present)
            case "not_all":
                return not all(secondary_present)

    def wins_roll(self, seed: int) -> bool:
        if self.probability >= CERTAIN_PERCENT:
            return True
        # Not by its id, which an adventure's own card loses in a fork.
        rng = Random(f"{seed} {self.title} {self.text}")
        return rng.randrange(CERTAIN_PERCENT) < self.probability

    def _qualify(self, keys: Iterable[str]) -> tuple[Key, ...]:
        return tuple(
            Key(key, self.case_sensitive, self._matches_inside_words(key), self.wildcards)
            for key in keys
            if key.strip()
        )

    def _matches_inside_words(self, key: str) -> bool:
        return self.match_inside_words or (
            self.phrases_inside_words and _PHRASE_OR_OTHER_SCRIPT.search(key) is not None
        )
