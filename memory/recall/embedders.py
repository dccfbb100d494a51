"""Choose between the English and the multilingual embedder, for a passage and for a thread.

A passage has one vector. In an English thread, only the odd foreign passage gets a multilingual
one. Once enough of a thread is foreign all of it does, so that any language finds any other.
"""

from collections.abc import Iterable
from hashlib import blake2b
from typing import NamedTuple

from inference.embedding.embedder import Embedder
from inference.embedding.loader import KEY_BYTES
from memory.recall.languages import UNKNOWN, detect_language, is_foreign
from memory.recall.terms import PASSAGE_CHARACTERS, find_words

NO_EMBEDDER = ""
# A thread's language is that of its latest memories.
JUDGED_MEMORIES = 100
# The shares of those that make it multilingual and English again. They are far apart, because
# each change embeds the whole thread anew.
MULTILINGUAL_SHARE = 0.15
ENGLISH_SHARE = 0.04


class Keys(NamedTuple):
    """What the bookmark of an indexed thread says. Any other key means that it must start over."""

    english: str
    multilingual: str


class Embedders(NamedTuple):
    first: Embedder | None
    second: Embedder | None = None

    @property
    def keys(self) -> Keys:
        return make_keys(*(each.key if each else NO_EMBEDDER for each in self))

    def choose(self, text: str, thread_key: str) -> Embedder | None:
        """Return the embedder for a passage of a thread whose bookmark has this key."""
        if self.second and (thread_key == self.second.key or is_foreign(read_language(text))):
            return self.second
        return self.first


def make_keys(first: str, second: str) -> Keys:
    if second == NO_EMBEDDER:
        return Keys(first, first)
    return Keys(blake2b(f"{first} {second}".encode(), digest_size=KEY_BYTES).hexdigest(), second)


def read_language(text: str) -> str:
    return detect_language(find_words(text[:PASSAGE_CHARACTERS]))


def choose_key(keys: Keys, current: str, texts: Iterable[str]) -> str:
    """Return the key that a thread with these texts calls for, given the one that it has."""
    known = [language for language in map(read_language, texts) if language != UNKNOWN]
    if not known:
        return current
    least = ENGLISH_SHARE if current == keys.multilingual else MULTILINGUAL_SHARE
    return keys.multilingual if sum(map(is_foreign, known)) >= least * len(known) else keys.english
