"""Split text into passages and search terms, and make tags for speakers and places.

A tag has a space in it, so that it never equals a term of the text.
"""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex
from Stemmer import Stemmer

from memory.recall.languages import LATIN_STEMMERS, choose_stemmer, is_grammar_word
from prose.words import split_words

# Short enough that one detail isn't drowned by the rest, for keywords and for the embedder.
PASSAGE_CHARACTERS = 500
CACHED_WORDS = 50_000

COMMON_WORDS = frozenset(
    """
    a about after again all also am an and any are as at be been before being both but by can could
    d did do does doing for from had has have having he her here hers herself him himself his how i
    if in into is it its itself just ll m me might more most much my myself now of off oh on once
    only or other our ours out over re s shall she should so some such than that the their theirs
    them themselves then there these they this those through to too up us ve very was we were what
    when where which while who whom whose why will with would you your yours yourself
    的 了 是 我 你 他 她 它 在 和 也 就 吗 呢 吧 这 那 们 着
    """.split()  # noqa: SIM905
)

_PLAIN_WORD = re.compile(r"[a-z0-9]+(?:(?<=n)'t\b)?")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_MEANINGLESS_ALONE = regex.compile(r"(?!\p{Han})" + _UNSPACED.pattern)
# As many whole sentences as fit, else whole words, else characters.
_PASSAGE = re.compile(
    rf"(?s)\S(?:.{{0,{PASSAGE_CHARACTERS}}}$"
    rf"|.{{0,{PASSAGE_CHARACTERS}}}(?:[.!?…][\"”’*]?(?=\s)|[。！？\n])"
    rf"|.{{0,{PASSAGE_CHARACTERS}}}(?=\s)"
    rf"|.{{0,{PASSAGE_CHARACTERS}}})"
)


CACHED_NAMES = 4_096


def split_passages(text: str) -> list[str]:
    return [passage.rstrip() for passage in _PASSAGE.findall(text)]


def compute_checksum(text: str) -> int:
    """Return a checksum that changes when a memory's text is edited."""
    return zlib.crc32(text.encode())


def find_terms(text: str) -> list[str]:
    """Return the stems of the words that carry meaning, in order."""
    return [stem(word) for word in find_keywords(text)]


def find_stored_terms(text: str) -> set[str]:
    """Return the terms by which to look a text up. Version 0.1.0 stored only English stems."""
    words = find_keywords(text)
    return {*map(stem, words), *(_apply_stemmer("english", word) for word in words)}


def find_keywords(text: str) -> list[str]:
    return keep_keywords(find_words(text))


def keep_keywords(words: Iterable[str]) -> list[str]:
    return [w for w in words if w not in COMMON_WORDS and (w.isascii() or not is_grammar_word(w))]


def find_words(text: str) -> list[str]:
    """Return the words. In a script without spaces, each pair of characters is one."""
    return _PLAIN_WORD.findall(text.lower()) if text.isascii() else list(_split_any_script(text))


@lru_cache(maxsize=CACHED_WORDS)
def stem(word: str) -> str:
    """Return a stem that depends on the word alone: an English one, unless its script differs."""
    return _apply_stemmer(choose_stemmer(word), word)


@lru_cache(maxsize=CACHED_WORDS)
def tag_stem(word: str, language: str) -> str:
    """Return the tag that a word shares with its other forms in a language."""
    stemmer = LATIN_STEMMERS.get(language) or choose_stemmer(word)
    return f"{language}: {_apply_stemmer(stemmer, word)}"


def _apply_stemmer(name: str, word: str) -> str:
    # A stemmer holds state, so threads can't share one.
    return Stemmer(name, 0).stemWord(word) or word


def _split_any_script(text: str) -> Iterator[str]:
    previous = ""
    for word in split_words(text):
        character = word if _UNSPACED.match(word) else ""
        if previous and character:
            yield previous + character
        if not _MEANINGLESS_ALONE.match(word):
            yield word
        previous = character


@lru_cache(maxsize=CACHED_NAMES)
def tag_memory(speaker: str, addressee: str, place: str) -> tuple[str, ...]:
    terms = find_terms(speaker)
    # A single Chinese character is no one's name if the name has more.
    *first_names, last_name = [term for term in terms if len(term) > 1] or terms or [""]
    return (
        f"by {last_name}",
        *(f"by one called {term}" for term in first_names),
        *(tag_person(name) for name in {speaker, addressee} if name),
        *([tag_place(place)] if place else []),
    )


def guess_speaker(term: str, *, like_a_name: bool) -> set[str]:
    """Return the tags of those whom a word may name: "Old" may be Old Tom, but "old" is not."""
    return {f"by {term}", f"by one called {term}"} if like_a_name else {f"by {term}"}


def tag_person(name: str) -> str:
    return f"with {_simplify(name)}"


def tag_place(place: str) -> str:
    return f"at {_simplify(place)}"


def _simplify(name: str) -> str:
    return " ".join(find_terms(name)) or name.casefold()
