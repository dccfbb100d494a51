"""Find keys in a text as whole words, at a cost that doesn't grow with the number of keys."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from ahocorasick import Automaton

from prose.sentences import TITLES
from prose.words import split_tokens

# Hyphens and Markdown emphasis don't interrupt a phrase. Other punctuation does.
_JOINERS = frozenset("-‐*_・·")


class Matcher:
    """A fixed set of keys to look for. One matcher may serve many threads."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._keys: dict[str, set[str]] = defaultdict(set)
        self._automaton = Automaton()
        for key in set(keys):
            if (phrase := _spell_phrase(key)).strip(" "):
                self._keys[phrase].add(key)
                self._automaton.add_word(phrase, phrase)
        self._automaton.make_automaton()

    def find(self, text: str) -> set[str]:
        """Return the keys, as given, that occur as whole words. An empty key never does."""
        if not self._keys:
            return set()
        phrases = {phrase for _, phrase in self._automaton.iter(_spell_phrase(text))}
        return {key for phrase in phrases for key in self._keys[phrase]}


def mentions(text: str, key: str) -> bool:
    """Say whether the key occurs in the text as a whole word or phrase."""
    return bool(Matcher([key]).find(text))


def _spell_phrase(text: str) -> str:
    """Put a space on both sides of each token, so that only whole ones can match."""
    tokens = (
        token
        for previous, token in pairwise(["", *split_tokens(text)])
        if token not in _JOINERS and not (token == "." and _is_abbreviation(previous))
    )
    return f" {' '.join(tokens)} "


def _is_abbreviation(word: str) -> bool:
    """Say whether a dot after this word is optional, as in "Dr. Vane" and "J. Vane"."""
    return word in TITLES or (len(word) == 1 and word.islower())
