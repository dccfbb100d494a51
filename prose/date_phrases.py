"""What dateparser knows of the words for dates, as tables to look words up in.

Its own search is not used: it takes "may", "march", "7741" and the German "so" for dates, and needs
to be told the language.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import regex

LANGUAGES = (
    *("en", "es", "de", "fr", "pt", "it", "nl", "pl", "tr", "vi"),
    *("ru", "uk", "ar", "th", "zh", "zh-Hant", "ja", "ko"),
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
# Stands for any number in a phrase.
NUMBER = "\0"

# Listed as dates, but more often "among", "market" and "two days".
_MISLEADING = frozenset({"серед", "pazar", "يومين"})
# From two up, where dateparser has no plain words for them.
_COUNTING = {
    "es": "dos tres cuatro cinco seis siete ocho nueve diez",
    "pt": "dois/duas três quatro cinco seis sete oito nove dez",
    "it": "due tre quattro cinque sei sette otto nove dieci",
    "ru": "два/две три четыре пять шесть семь восемь девять десять",
}
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]"
WORD = regex.compile(rf"\d++|[[\p{{L}}\p{{M}}]--{_UNSPACED}]++|\S", regex.VERSION1)
_MEANING = regex.compile(r"(?P<ahead>in )?(?P<count>\d+|\\1) (?P<unit>day|week|month|year)( ago)?")
_CAPTURE = regex.compile(r"\(\\d[^)]*\)")
_PLAIN = regex.compile(r"[\p{L}\p{M} '’\0-]+")
_ABBREVIATED = regex.compile(r"[\p{Cased}]{1,2}")


class Phrase(NamedTuple):
    words: tuple[str, ...]
    language: str
    # "day", "week", "month", "year", or the name of a weekday.
    unit: str
    # How many units ahead, or the sign of the phrase's own number. None for a bare weekday.
    offset: int | None


class Vocabulary(NamedTuple):
    # By first word, or by NUMBER and the second. The longest come first.
    phrases: Mapping[str, Sequence[Phrase]]
    # By language and word.
    numbers: Mapping[tuple[str, str], int]
    number_words: frozenset[str]
    months: Mapping[str, int]


def fold(word: str) -> str:
    return word.casefold().replace("’", "'")


@cache
def load_vocabulary() -> Vocabulary:
    from dateparser.languages.loader import LocaleDataLoader  # Slow to import.

    phrases = defaultdict(list)
    numbers: dict[tuple[str, str], int] = {}
    months: dict[str, int] = {}
    for language in LANGUAGES:
        known = LocaleDataLoader().get_locale(language).info
        for phrase in dict.fromkeys(_list_phrases(language, known)):
            phrases["".join(phrase.words[: 1 + (phrase.words[0] == NUMBER)])].append(phrase)
        for rule in known.get("simplifications", ()):
            numbers |= {(language, w): int(n) for w, n in rule.items() if str(n).isdecimal()}
        for number, words in enumerate(_COUNTING.get(language, "").split(), 2):
            numbers |= {(language, word): number for word in words.split("/")}
        for number, month in enumerate(MONTHS, 1):
            # Only English dates are often written short, as in "3 Jan".
            for name in known[month] if language == "en" else _drop_short(known[month], 3):
                months.setdefault(fold(name), number)
    return Vocabulary(
        {word: sorted(found, key=lambda each: -len(each.words)) for word, found in phrases.items()},
        numbers,
        frozenset(word for _, word in numbers),
        months,
    )


def _list_phrases(language: str, known: Mapping[str, Any]) -> Iterator[Phrase]:
    def make(spellings: Sequence[str], unit: str, offset: int | None) -> Iterator[Phrase]:
        for spelling in filter(_PLAIN.fullmatch, spellings):
            if spelling not in _MISLEADING:
                yield Phrase(tuple(map(fold, WORD.findall(spelling))), language, unit, offset)

    for meaning, spellings in known["relative-type"].items():
        which, _, weekday = meaning.partition(" ")
        if weekday in WEEKDAYS and which != "this":
            yield from make(_drop_short(spellings), weekday, 1 if which == "next" else -1)
        elif found := _MEANING.fullmatch(meaning):
            offset = int(found["count"]) * (1 if found["ahead"] else -1)
            yield from make(_drop_short(spellings), found["unit"], offset)
    for meaning, patterns in known.get("relative-type-regex", {}).items():
        if (found := _MEANING.fullmatch(meaning)) and not found["count"].isdecimal():
            spellings = _inflect([_CAPTURE.sub(NUMBER, p) for p in patterns], known[found["unit"]])
            yield from make(spellings, found["unit"], 1 if found["ahead"] else -1)
    for weekday in WEEKDAYS:
        yield from make(_drop_short(known[weekday]), weekday, None)
    if language == "en":
        yield from make(["tonight", "this morning", "this afternoon", "this evening"], "day", 0)
        yield from make(["last night"], "day", -1)


def _inflect(spellings: Sequence[str], unit_words: Sequence[str]) -> list[str]:
    """Return each phrase with each form of its unit, but for the likes of "in 3d"."""
    forms = [word.lower() for word in unit_words if not _ABBREVIATED.fullmatch(word)]
    return [
        spelling.replace(written, form)
        for spelling in spellings
        for written in regex.findall(r"[\p{L}\p{M}]+", spelling)
        if written in forms
        for form in forms
    ] + [each for each in spellings if not regex.search(r"\p{Cased}", each)]


def _drop_short(spellings: Sequence[str], shortest: int = 4) -> list[str]:
    """Leave out abbreviations, such as "sat" and "sun", which are ordinary words too."""
    folded = [fold(each) for each in spellings]
    return [
        each
        for each in folded
        if (len(each) > 1 and not regex.search(r"\p{Cased}", each))
        or (
            len(each) >= min(shortest, max(map(len, folded)))
            and not any(other.startswith(each) and len(other) > len(each) + 1 for other in folded)
        )
    ]
