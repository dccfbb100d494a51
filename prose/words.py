"""Split text into words, in any script, and rate how rare a word is."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

import regex

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_SPACED = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}--\p{{Hangul}}]"
_TOKEN = regex.compile(
    # "Don't" stays whole, so that it never reads as the name Don.
    rf"{_SPACED}[{_SPACED}\p{{M}}]*+(?:(?<=n)'t\b)?"
    r"|\p{Hangul}++"
    r"|\p{Regional_Indicator}{2}"
    r"|\S\p{M}*+",
    regex.VERSION1,
)
_POSSESSIVE = regex.compile(r"(?<=\w)'s\b")
_APOSTROPHE = regex.compile("[‘’ʼ´]")
# Soft hyphens, joiners and variation selectors change how a word looks, not which word it is.
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
# Unicode normalization takes quadratic time in a run of marks, and no language stacks this many.
_EXCESS_MARKS = regex.compile(r"(\p{Grapheme_Extend}{30})\p{Grapheme_Extend}+")
# The syllables of which Korean particles, honorifics and the copula are made.
PARTICLE_SYLLABLES = (
    "은는이가을를의에서게께한테와과도만로으랑부터까지처럼보다"
    "나야아여요님씨들라고며든조차마저밖뿐하입니였었예인"
)

# A word counts as common if it is common in any of these.
LANGUAGES = ("en", "es", "fr", "de", "pt", "it", "ru", "zh", "ja")
# On the Zipf scale, where 4 is ten times in a million words and 5 is a hundred.
RARE_ZIPF = 4.0
EVERYDAY_ZIPF = 5.5
GRAMMAR_ZIPF = 6.0


def split_words(text: str) -> list[str]:
    """Return the words, normalized so that letter case, width and possessives don't matter.

    In a script without spaces, each character is a word.
    """
    tokens = _tokenize(_POSSESSIVE.sub("", _normalize(text)))
    return [token for token in tokens if token[0].isalnum()]


def split_tokens(text: str) -> list[str]:
    """Return the normalized words, and each punctuation mark and symbol between them."""
    return _tokenize(_normalize(text))


def count_overlap(words: Sequence[str], phrases: Iterable[Sequence[str]]) -> int:
    """Return how many of the last words begin one of the phrases. The last may be unfinished."""
    return max(
        (
            count
            for phrase in phrases
            for count in range(1, min(len(words), len(phrase)) + 1)
            if phrase[count - 1].startswith(words[-1])
            and list(phrase[: count - 1]) == list(words[-count:-1])
        ),
        default=0,
    )


def _normalize(text: str) -> str:
    if text.isascii():
        return text.lower()
    visible = _INVISIBLE.sub("", text.replace("\N{ZERO WIDTH SPACE}", " "))
    plain = _EXCESS_MARKS.sub(r"\1", _APOSTROPHE.sub("'", visible))
    folded = unicodedata.normalize("NFKC", plain).casefold()
    # Turkish İ folds to an i with a second dot.
    return folded.replace("i\N{COMBINING DOT ABOVE}", "i")


def _tokenize(normalized: str) -> list[str]:
    tokens = []
    for token in _TOKEN.findall(normalized):
        if token[-1] in PARTICLE_SYLLABLES:
            # Syllable by syllable, so that a noun splits alike with and without its particle.
            stem = token.rstrip(PARTICLE_SYLLABLES) or token[0]
            tokens += [stem, *token[len(stem) :]]
        else:
            tokens.append(token)
    return tokens


def rate_rarity(word: str) -> float:
    """Return from 0, for an everyday word in lower case, to 1 for a rare or unknown one."""
    zipf = load_common_words().get(word, RARE_ZIPF)
    return max(0.0, EVERYDAY_ZIPF - zipf) / (EVERYDAY_ZIPF - RARE_ZIPF)


@cache
def load_common_words() -> dict[str, float]:
    """Return the Zipf frequency of each word that isn't rare."""
    common: dict[str, float] = {}
    for language in LANGUAGES:
        for word, zipf in read_words(language, above_zipf=RARE_ZIPF):
            common[word] = max(zipf, common.get(word, 0))
    return common


@cache
def load_foreign_words() -> frozenset[str]:
    """Return the articles and other very frequent words of other languages that English lacks."""
    frequent = {word for each in LANGUAGES for word, _ in read_words(each, GRAMMAR_ZIPF)}
    return frozenset(frequent - {word for word, _ in read_words("en", EVERYDAY_ZIPF)})


def read_words(language: str, above_zipf: float) -> Iterator[tuple[str, float]]:
    import wordfreq  # Slow to import, and only play needs it.

    path = wordfreq.available_languages("small")[language]
    for centibels, words in enumerate(wordfreq.read_cBpack(path)):
        if (zipf := wordfreq.cB_to_zipf(-centibels)) > above_zipf:
            yield from ((word, zipf) for word in words)
