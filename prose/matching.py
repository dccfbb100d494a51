"""Find keys and names in a text as whole words, at a cost that doesn't grow with their number."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

import regex
from marisa_trie import BinaryTrie

from prose.sentences import TITLES
from prose.words import split_tokens

# Hyphens and Markdown emphasis don't interrupt a phrase. Other punctuation does.
_JOINERS = frozenset("-‐*_・·")

_NO_NAMES = TITLES | {"the", "old", "young", "little", "big", "sir", "lady", "lord", "of"}


class Matcher:
    """A fixed set of keys to look for. One matcher may serve many threads."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys: dict[bytes, set[str]] = defaultdict(set)
        for key in keys:
            if (phrase := _spell_phrase(key)).strip():
                self._keys[phrase].add(key)
        self._trie = BinaryTrie(self._keys)
        self._longest = max(map(len, self._keys), default=0)

    def find(self, text: str) -> set[str]:
        """Return the keys, as given, that occur as whole words. An empty key never does."""
        spelled = _spell_phrase(text)
        starts = (space.start() for space in re.finditer(b" ", spelled))
        windows = {spelled[start : start + self._longest] for start in starts}
        phrases = {phrase for window in windows for phrase in self._trie.prefixes(window)}
        return {key for phrase in phrases for key in self._keys[phrase]}


def mentions(text: str, key: str) -> bool:
    """Say whether the key occurs in the text as a whole word or phrase."""
    return bool(Matcher([key]).find(text))


def _spell_phrase(text: str) -> bytes:
    """Put a space on both sides of each token, so that only whole ones can match."""
    tokens = (
        token
        for previous, token in pairwise(["", *split_tokens(text)])
        if token not in _JOINERS and not (token == "." and _is_abbreviation(previous))
    )
    return f" {' '.join(tokens)} ".encode(errors="replace")


def _is_abbreviation(word: str) -> bool:
    """Say whether a dot after this word is optional, as in "Dr. Vane" and "J. Vane"."""
    return word in TITLES or (len(word) == 1 and word.islower())


def list_name_parts(name: str) -> list[str]:
    """Return the words that may stand for a whole name, such as "Ilse" for "Sergeant Ilse"."""
    parts = dict.fromkeys(regex.findall(r"\b\p{Lu}[\w'’-]+", name))
    return [part for part in parts if part.casefold() not in _NO_NAMES]
