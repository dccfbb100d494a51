"""Tell which language a text is in, by its script and by how frequent its words are in each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from prose.words import GRAMMAR_ZIPF, read_words

ENGLISH = "en"
# Any language that isn't written in Latin letters. Its script is enough to stem it.
OTHER_SCRIPT = "other script"
# Nothing in the text tells, as in a name or a number.
UNKNOWN = ""

# The languages in Latin letters that wordfreq knows, each with its Snowball stemmer if it has one.
LATIN_STEMMERS = {
    ENGLISH: "english",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "nb": "norwegian",
    "nl": "dutch",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "sh": "serbian",
    "sv": "swedish",
    "tr": "turkish",
} | dict.fromkeys(["fil", "is", "lv", "sk", "sl", "vi"], "")
# For each script, the stemmer of its most spoken language, and the code of that language.
SCRIPT_STEMMERS = {
    "Cyrillic": ("russian", "ru"),
    "Arabic": ("arabic", "ar"),
    "Greek": ("greek", "el"),
    "Devanagari": ("hindi", "hi"),
    "Tamil": ("tamil", "ta"),
}

# Rarer words tell nothing: there would be too many to keep.
TELLING_ZIPF = 4.3
# Another language must lead English by this much, for English borrows words and invents names.
FOREIGN_LEAD = 2.0
# What a letter such as "ñ" counts for in a language that has it in this share of its words.
LETTER_WEIGHT = 1.0
LETTER_SHARE = 0.01
# "Ta-da!" and "Ja." make no story foreign.
FEWEST_FOREIGN_WORDS = 3
OTHER_SCRIPT_SHARE = 0.25

_LATIN_CODES = list(LATIN_STEMMERS)
_OTHER_LETTER = regex.compile(r"(?!\p{Latin})\p{L}")
_SCRIPT = regex.compile("|".join(rf"(?P<{name}>\p{{{name}}})" for name in SCRIPT_STEMMERS))


class Frequencies(NamedTuple):
    rows: dict[str, int]
    # For each word and each language in Latin letters, its Zipf frequency over `TELLING_ZIPF`.
    # Letters beyond ASCII have rows too, under the letter and a space.
    excess: NDArray[np.float32]


def detect_language(words: Sequence[str]) -> str:
    """Return the code of the language of some normalized words, `OTHER_SCRIPT` or `UNKNOWN`."""
    others = sum(not word.isascii() and bool(_OTHER_LETTER.match(word)) for word in words)
    if others and others >= OTHER_SCRIPT_SHARE * len(words):
        return OTHER_SCRIPT
    rows, excess = load_frequencies()
    # Each word once, or "ha ha ha" would be Hungarian. A lone letter is often half of "I'm".
    distinct = {word for word in words if len(word) > 1 or not word.isascii()}
    signs = [*distinct, *_list_letters(word for word in distinct if word not in rows)]
    scores = excess[sorted(rows[sign] for sign in signs if sign in rows)].sum(axis=0)
    best = int(scores.argmax())
    if scores[best] >= scores[0] + FOREIGN_LEAD and len(distinct) >= FEWEST_FOREIGN_WORDS:
        return _LATIN_CODES[best]
    return ENGLISH if best == 0 and scores[0] else UNKNOWN


def is_foreign(language: str) -> bool:
    return language not in (ENGLISH, UNKNOWN)


def choose_stemmer(word: str) -> str:
    """Return the stemmer that a word's script calls for, whatever the words around it."""
    script = _SCRIPT.match(word)
    return SCRIPT_STEMMERS[str(script.lastgroup)][0] if script else LATIN_STEMMERS[ENGLISH]


def is_grammar_word(word: str, language: str = OTHER_SCRIPT) -> bool:
    """Say whether a word is as frequent as an article, in a language other than English."""
    if script := _SCRIPT.match(word):
        return word in _load_grammar_words(SCRIPT_STEMMERS[str(script.lastgroup)][1])
    is_known = language != ENGLISH and language in LATIN_STEMMERS
    return is_known and word in _load_grammar_words(language)


@cache
def load_frequencies() -> Frequencies:
    rows: dict[str, int] = {}
    columns = []
    for code in _LATIN_CODES:
        weights = {word: zipf - TELLING_ZIPF for word, zipf in read_words(code, TELLING_ZIPF)}
        least = LETTER_SHARE * len(weights)
        letters = Counter(_list_letters(weights))
        weights |= {letter: LETTER_WEIGHT for letter, count in letters.items() if count >= least}
        columns.append({rows.setdefault(sign, len(rows)): each for sign, each in weights.items()})
    excess = np.zeros((len(rows), len(columns)), np.float32)
    for number, column in enumerate(columns):
        excess[list(column), number] = list(column.values())
    return Frequencies(rows, excess)


def _list_letters(words: Iterable[str]) -> list[str]:
    accented = (word for word in words if not word.isascii())
    return [f"{letter} " for word in accented for letter in set(word) if not letter.isascii()]


@cache
def _load_grammar_words(language: str) -> frozenset[str]:
    return frozenset(word for word, _ in read_words(language, GRAMMAR_ZIPF))
