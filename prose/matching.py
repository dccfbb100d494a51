"""Find keys in a text as whole words, at a cost that doesn't grow with the number of keys."""

from collections import deque
from collections.abc import Iterable
from itertools import pairwise

from prose.sentences import TITLES
from prose.words import split_tokens

# Hyphens and Markdown emphasis don't interrupt a phrase. Other punctuation does.
_JOINERS = frozenset("-‐*_・·")


class _Node:
    """The tokens read so far, in an Aho-Corasick automaton."""

    __slots__ = ("children", "fallback", "keys")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.fallback = self
        self.keys: list[str] = []


class Matcher:
    """A fixed set of keys to look for. One matcher may serve many threads."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._root = _Node()
        for key in set(keys):
            self._add(key)
        self._link_fallbacks()

    def find(self, text: str) -> set[str]:
        """Return the keys, as given, that occur as whole words. An empty key never does."""
        found: set[str] = set()
        reported = {self._root}
        node = self._root
        for token in _split_phrase(text):
            suffix = node = self._advance(node, token)
            while suffix not in reported:
                reported.add(suffix)
                found.update(suffix.keys)
                suffix = suffix.fallback
        return found

    def _add(self, key: str) -> None:
        node = self._root
        for token in _split_phrase(key):
            node = node.children.setdefault(token, _Node())
        node.keys.append(key)

    def _link_fallbacks(self) -> None:
        """Point each node at its longest suffix that also begins a key."""
        queue = deque([self._root])
        while queue:
            node = queue.popleft()
            for token, child in node.children.items():
                child.fallback = node if node is self._root else self._advance(node.fallback, token)
                queue.append(child)

    def _advance(self, node: _Node, token: str) -> _Node:
        while token not in node.children and node is not self._root:
            node = node.fallback
        return node.children.get(token, self._root)


def mentions(text: str, key: str) -> bool:
    """Say whether the key occurs in the text as a whole word or phrase."""
    return bool(Matcher([key]).find(text))


def _split_phrase(text: str) -> list[str]:
    return [
        token
        for previous, token in pairwise(["", *split_tokens(text)])
        if token not in _JOINERS and not (token == "." and _is_abbreviation(previous))
    ]


def _is_abbreviation(word: str) -> bool:
    """Say whether a dot after this word is optional, as in "Dr. Vane" and "J. Vane"."""
    return word in TITLES or (len(word) == 1 and word.islower())
