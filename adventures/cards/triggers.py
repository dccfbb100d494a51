"""Choose a prompt's story cards, replaying earlier turns for the sticky and cooldown timers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from adventures.cards.activation import Activation, CardLookup, Line, Scan
from adventures.cards.conditions import CardSpec
from adventures.cards.keys import Key, KeyIndex, Memo, RegexTimeBudget
from adventures.world_questions import fill_answers
from inference.prompts import Item
from memory.placement import place_item
from memory.prompt_context import Lore
from memory.recent_history import MemoryRow
from prose.macros import Macros, has_macros
from prose.regex_keys import is_pattern
from turns.models import Turn

# Timers are worked out by replaying the path from a multiple of this, well before any that still
# runs began. A start that moved with every turn would shift a repeating cycle along with it.
REPLAY_STEP_TURNS = 50
LONGEST_TIMER_TURNS = 400
CACHED_MOMENTS = 2_048
CACHED_NAMINGS = 64
NO_NAMES = Macros()


@dataclass(frozen=True)
class Firing:
    """A card, and why it fired or was withheld, in words for the player."""

    card: CardSpec
    why: str


class TriggerResult(NamedTuple):
    # The most important first.
    fired: list[Firing]
    withheld: list[Firing]


class ActivationInputs(NamedTuple):
    """All that decides which cards fire for one reply."""

    lines: tuple[Line, ...]
    length: int
    # Each card whose timers run, with how many turns ago it fired.
    timers: frozenset[tuple[int, int]]
    names: Macros


class Deck:
    """Cards indexed by key. Its results depend only on its input, so threads may share it."""

    def __init__(self, cards: Iterable[CardSpec]) -> None:
        self._catalog = CardLookup(cards)
        self.cards = self._catalog.cards
        keys = {*self._catalog.by_key, *self._catalog.by_secondary_key}
        self._named_keys = {k for k in keys if has_macros(k.text) and not is_pattern(k.text)}
        self._index = KeyIndex(sorted(keys - self._named_keys))
        self._scan_turns = max((card.scan_turns for card in self.cards), default=0)
        self._timers = {n: c.timer_turns for n, c in enumerate(self.cards) if c.timer_turns}
        longest = max(self._timers.values(), default=0)
        self._replay_turns = longest and min(longest, LONGEST_TIMER_TURNS) + REPLAY_STEP_TURNS
        # How many of the latest turns `fire` should be given.
        self.max_scan_depth = self._scan_turns + self._replay_turns
        self.max_scan_depth += REPLAY_STEP_TURNS if longest else 0
        self._moments: Memo[ActivationInputs, list[int]] = Memo(CACHED_MOMENTS)
        self._namings: Memo[Macros, tuple[KeyIndex, dict[Key, Key]]] = Memo(CACHED_NAMINGS)

    def fire(
        self, lines: Sequence[Line], *, earlier: int = 0, names: Macros = NO_NAMES
    ) -> TriggerResult:
        """Return the cards that these turns fire, each once, and those that were held back.

        `lines` run up to the action, and `earlier` turns came before them. Always-on cards lead,
        then higher priorities. Among equals the latest mention wins, and cards fired by cards
        come last.
        """
        names, allowance = Macros(names.char, names.user), RegexTimeBudget()
        timers = self._replay(lines, earlier, names)
        moment = ActivationInputs(
            self._trim(lines), earlier + len(lines), frozenset(timers.items()), names
        )
        found = self._activate(moment, allowance)
        if self._replay_turns:
            self._note_timers(moment, found)  # The next turn will replay this one.
        withheld = self._explain_faults(allowance) | found.withheld
        fired = [Firing(self.cards[number], why) for number, why in found.fired.items()]
        return TriggerResult(
            sorted(fired, key=lambda each: (not each.card.always_on, -each.card.priority)),
            [Firing(self.cards[n], why) for n, why in withheld.items() if n not in found.fired],
        )

    def _replay(self, lines: Sequence[Line], earlier: int, names: Macros) -> dict[int, int]:
        """Return how many turns ago each card fired whose timers still run."""
        if not self._replay_turns:
            return {}
        start = earlier + len(lines) - self._replay_turns
        start -= start % REPLAY_STEP_TURNS + earlier
        fired_at: dict[int, int] = {}
        allowance = RegexTimeBudget()
        for end in range(max(start, 1), len(lines)):
            if lines[end].is_reply:
                timers = frozenset(self._find_running(fired_at, end).items())
                moment = ActivationInputs(self._trim(lines[:end]), earlier + end, timers, names)
                if (started := self._moments.get(moment)) is None:
                    started = self._note_timers(moment, self._activate(moment, allowance))
                fired_at |= dict.fromkeys(started, end)
        return self._find_running(fired_at, len(lines))

    def _find_running(self, fired_at: Mapping[int, int], now: int) -> dict[int, int]:
        return {n: now - at for n, at in fired_at.items() if now - at <= self._timers[n]}

    def _trim(self, lines: Sequence[Line]) -> tuple[Line, ...]:
        return tuple(lines[max(0, len(lines) - self._scan_turns) :])

    def _activate(self, moment: ActivationInputs, allowance: RegexTimeBudget) -> Activation:
        find_keys = partial(self._find_keys, moment.names, allowance)
        scan, seed = Scan(moment.lines, find_keys), moment.lines[-1].id if moment.lines else 0
        return Activation(
            self._catalog, scan, find_keys, moment.length, seed, dict(moment.timers)
        ).play()

    def _note_timers(self, moment: ActivationInputs, found: Activation) -> list[int]:
        """Remember and return the cards whose timers start at this moment."""
        started = [n for n in found.fired if n in self._timers and n not in found.timers]
        return self._moments.keep(moment, started)

    def _find_keys(self, names: Macros, allowance: RegexTimeBudget, text: str) -> tuple[Key, ...]:
        found = self._index.find(text, allowance)
        if not self._named_keys:
            return found
        index, spellings = self._namings.get(names) or self._spell_named_keys(names)
        named = index.find(text, allowance)
        return (*found, *(key for key, spelling in spellings.items() if spelling in named))

    def _spell_named_keys(self, names: Macros) -> tuple[KeyIndex, dict[Key, Key]]:
        spellings = {k: k._replace(text=names.expand(k.text)) for k in sorted(self._named_keys)}
        # A name that looks like a regular expression is never run as one.
        words = (key for key in spellings.values() if key.text and not is_pattern(key.text))
        return self._namings.keep(names, (KeyIndex(words), spellings))

    def _explain_faults(self, allowance: RegexTimeBudget) -> dict[int, str]:
        faults = dict.fromkeys(sorted(allowance.unanswered), "ran out of time")
        faults |= {key: f"can't be used: {fault}" for key, fault in self._index.faults.items()}
        return {
            number: f'the key "{key.text}" {fault}'
            for key, fault in faults.items()
            for cards in (self._catalog.by_key, self._catalog.by_secondary_key)
            for number in cards.get(key, ())
        }


def _find_seed(memory: MemoryRow) -> int:
    """A fork's turns have new ids, but keep their times. A game may give many the same time."""
    return round(memory.at.timestamp() * 1_000) + memory.position


def find_lore(
    deck: Deck, recent: Sequence[MemoryRow], macros: Macros, *, answers: Mapping[str, str]
) -> Lore:
    """Return the cards that the latest turns fire, as prompt items."""

    def write(firing: Firing, macros: Macros = macros) -> Item:
        card = firing.card
        text = macros.expand_card(fill_answers(card.text, answers))
        return place_item(Item(text, card.title, firing.why, secret=card.secret), card.placement)

    scanned = recent[max(0, len(recent) - deck.max_scan_depth) :]
    lines = [Line(each.line, _find_seed(each), each.mode == Turn.Mode.REPLY) for each in scanned]
    length = sum({each.thread_id: each.position + 1 for each in recent}.values())
    result = deck.fire(lines, earlier=length - len(lines), names=macros)

    lore = Lore(withheld=[write(firing, macros.preview()) for firing in result.withheld])
    for firing in result.fired:
        if (item := write(firing)).text.strip():
            (lore.always if firing.card.is_constant else lore.fired).append(item)
            lore.order[item] = firing.card.order
    return lore
