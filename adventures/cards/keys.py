"""Find card keys in a text. More keys cost no more time, unless they are regular expressions."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import regex
from cachetools import LRUCache

from prose.matching import Matcher
from prose.regex_keys import (
    COMPILED_CHARACTERS_LIMIT,
    PATTERN_SECONDS,
    TURN_SECONDS,
    BadPattern,
    compile_pattern,
    is_pattern,
    measure_pattern,
)

# The limit for a pattern that timed out before, so that it can't starve the others.
SUSPECT_SECONDS = 0.002
CACHED_TEXTS = 8_192
CACHED_SPELLINGS = 1_024
# Fragments are looked up by this many of their first characters.
STEM_LENGTH = 4

_WILDCARD = regex.compile(r"([*?])")
_WILDCARD_MEANINGS = {"*": r"\w*", "?": r"\w"}
# A letter of a script that puts spaces between its words.
_SPACED = r"[\d\p{Latin}\p{Greek}\p{Cyrillic}\p{Armenian}\p{Georgian}\p{Arabic}\p{Hebrew}]"

K = TypeVar("K")
V = TypeVar("V")


class Key(NamedTuple):
    """A key as written, and how its card wants it matched. A regular expression has its flags."""

    text: str
    case_sensitive: bool = False
    inside_words: bool = False
    wildcards: bool = False


@dataclass
class RegexTimeBudget:
    """The time that one turn may spend on patterns, and the keys that ran out of it."""

    seconds: float = TURN_SECONDS
    unanswered: set[Key] = field(default_factory=set)

    def search(self, key: Key, pattern: regex.Pattern[str], text: str, limit: float) -> bool:
        if self.seconds <= 0 or key in self.unanswered:
            self.unanswered.add(key)
            return False
        started = time.thread_time()
        try:
            return pattern.search(text, timeout=limit, concurrent=False) is not None
        except TimeoutError:
            self.unanswered.add(key)
            return False
        finally:
            self.seconds -= time.thread_time() - started


class KeyIndex:
    """A fixed set of keys to look for. One index may serve many threads."""

    def __init__(self, keys: Iterable[Key]) -> None:
        self.faults: dict[Key, str] = {}
        self._words: dict[str, list[Key]] = defaultdict(list)
        self._fragments: dict[str, list[tuple[str, Key]]] = defaultdict(list)
        self._patterns: dict[Key, regex.Pattern[str]] = {}
        for key in self._keep_affordable(dict.fromkeys(keys)):
            self._add(key)
        self._matcher = Matcher(self._words)
        self._stem_lengths = set(map(len, self._fragments))
        self._slow: set[Key] = set()
        self._found: Memo[str, tuple[Key, ...]] = Memo(CACHED_TEXTS)

    def find(self, text: str, allowance: RegexTimeBudget) -> tuple[Key, ...]:
        """Return the keys that occur in the text, in alphabetical order."""
        if (known := self._found.get(text)) is not None:
            return known
        likely = [key for word in self._matcher.find(text) for key in self._words[word]]
        likely += self._find_fragments(text)
        keys = [key for key in likely if _confirm(key, text, allowance)]
        for key in sorted(self._patterns, key=self._slow.__contains__):
            had_time = allowance.seconds > 0
            limit = SUSPECT_SECONDS if key in self._slow else PATTERN_SECONDS
            if allowance.search(key, self._patterns[key], text, limit):
                keys.append(key)
            elif had_time and key in allowance.unanswered:
                self._slow.add(key)
        found = tuple(sorted(keys))
        return found if allowance.unanswered else self._found.keep(text, found)

    def _keep_affordable(self, keys: Iterable[Key]) -> Iterator[Key]:
        """Yield the cheapest keys first, so that a costly one can't crowd out the others."""
        lengths = {}
        for key in keys:
            try:
                lengths[key] = _measure_compiled(key)
            except BadPattern as fault:
                self.faults[key] = str(fault)
        total = 0
        for key in sorted(lengths, key=lengths.__getitem__):
            total += lengths[key]
            if total <= COMPILED_CHARACTERS_LIMIT:
                yield key
            else:
                self.faults[key] = "the cards have too many patterns"

    def _add(self, key: Key) -> None:
        if is_pattern(key.text):
            try:
                self._patterns[key] = compile_pattern(key.text)
            except BadPattern as fault:
                self.faults[key] = str(fault)
        elif _has_wildcards(key):
            self._add_fragment(max(_WILDCARD.split(key.text)[::2], key=len), key)
        elif key.inside_words:
            self._add_fragment(key.text, key)
        else:
            self._words[key.text].append(key)

    def _add_fragment(self, fragment: str, key: Key) -> None:
        folded = fragment.casefold()
        self._fragments[folded[:STEM_LENGTH]].append((folded, key))

    def _find_fragments(self, text: str) -> Iterator[Key]:
        # Padded, because a key may ask for a space beside it, and a line's end is as good.
        folded = f" {text} ".casefold()
        for length in self._stem_lengths:
            stems = {folded[start : start + length] for start in range(len(folded) - length + 1)}
            for stem in stems & self._fragments.keys():
                yield from (key for fragment, key in self._fragments[stem] if fragment in folded)


def _measure_compiled(key: Key) -> int:
    if is_pattern(key.text):
        return measure_pattern(key.text)
    return len(key.text) if _has_wildcards(key) else 0


def _has_wildcards(key: Key) -> bool:
    return key.wildcards and _WILDCARD.search(key.text) is not None


def _confirm(key: Key, text: str, allowance: RegexTimeBudget) -> bool:
    """Check what the indexes, which know neither case nor wildcards, couldn't."""
    if key.case_sensitive or _has_wildcards(key):
        return allowance.search(key, _compile_key(key), f" {text} ", PATTERN_SECONDS)
    return True


@lru_cache(maxsize=CACHED_SPELLINGS)
def _compile_key(key: Key) -> regex.Pattern[str]:
    pieces = _WILDCARD.split(key.text) if key.wildcards else [key.text]
    meanings = _WILDCARD_MEANINGS if key.wildcards else {}
    source = "".join(meanings.get(piece) or regex.escape(piece) for piece in pieces)
    if not key.inside_words:
        edge = f"(?!(?<={_SPACED}){_SPACED})"
        source = f"{edge}{source}{edge}"
    return regex.compile(source, 0 if key.case_sensitive else regex.IGNORECASE)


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
