"""Find "yesterday", "last week" and "on Friday" in a text, and work out which days they mean."""

import unicodedata
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from functools import cache
from itertools import islice, takewhile
from typing import NamedTuple

import regex
from dateutil.relativedelta import relativedelta

from prose.date_phrases import NUMBER, WEEKDAYS, WORD, Phrase, fold, load_vocabulary
from prose.english import is_past_verb
from prose.words import read_words

# Of a longer text only the start is read.
READ_CHARACTERS = 20_000
MOST_DATES = 50
# How far to each side of a phrase its clause is read.
CLAUSE_WORDS = 12
MOST_DIGITS = 3

# What makes a plain noun or a habit of the phrase that follows: "the last week", "guten Morgen".
_NOT_AFTER = {
    "en": "the my your his her our their every each",
    "es": "la esta esa una cada de media",
    "de": "guten gute am jeden heute gestern diesen der den dem ein einen zum schönen nächsten",
    "fr": "chaque",
    "it": "ogni",
    "pt": "toda todo",
    "ru": "каждый каждую каждое",
    "zh": "每",
    "ja": "毎",
}
# Words that are a date in one language, and an everyday word in another.
_HOMONYMS = {"hier": ("fr", ("de", "nl"))}
# With one of these, a past form may not tell of the past: "I'm worried", "it moved to Friday".
_NOT_PAST = frozenset("am m im is are re be have ve has got will ll would d about".split())  # noqa: SIM905
_TOWARD = ("for", "to", "until", "till", "by")
_CLAUSE_END = regex.compile(r"[\p{Terminal_Punctuation}…]")
_HAN = regex.compile(r"\p{Han}")
_HANGUL = regex.compile(r"\p{Hangul}")
_ALREADY_DATED = regex.compile(r" ?\(\d{4}")


class Days(NamedTuple):
    first: date
    last: date


class RelativeDate(NamedTuple):
    start: int
    end: int
    unit: str
    # Two, the earlier first, for a weekday that may be the last one or the next.
    readings: tuple[Days, ...]


def replace_relative_dates(text: str, now: datetime) -> str:
    """Keep the words, and add the date after each: "last week (2026-12-21 to 2026-12-27)".

    `now` is when the text was said, in its speaker's time zone. Doing it twice changes nothing.
    """
    pieces, done = [], 0
    for found in islice(find_relative_dates(text, now.date()), MOST_DATES):
        if not _ALREADY_DATED.match(text, found.end):
            written = " / ".join(_write(days, found.unit) for days in found.readings)
            pieces += [text[done : found.end], f" ({written})"]
            done = found.end
    return "".join([*pieces, text[done:]])


def find_relative_dates(text: str, today: date) -> Iterator[RelativeDate]:
    """Yield each phrase that names days by their distance from today. Weeks start on Monday."""
    spans = list(WORD.finditer(text, endpos=READ_CHARACTERS))
    words = [fold(span[0]) for span in spans]
    start = 0
    while start < len(words):
        phrase, count = _match(words, start)
        end = start + (len(phrase.words) if phrase else 1)
        if phrase and not _is_ordinary(text, spans, words, start, phrase):
            tense = _read_tense(words, start, end) if phrase.offset is None else 0
            try:
                readings = _count_days(phrase, count, today, tense)
                if phrase.unit == "week" and (named := _match_weekday(words, end)):
                    day, end = readings[0].first + timedelta(named[0]), named[1]
                    readings = (Days(day, day),)
            except (OverflowError, ValueError):
                readings = ()  # Outside the calendar.
            if readings:
                yield RelativeDate(
                    spans[start].start(), spans[end - 1].end(), phrase.unit, readings
                )
        start = end


def _match(words: Sequence[str], start: int) -> tuple[Phrase | None, int]:
    """Return the longest phrase that starts here, and the number in it, or else 1."""
    known = load_vocabulary()
    first = words[start]
    candidates = known.phrases.get(first, ())
    if first in known.number_words or first.isnumeric() or first == "两":
        candidates = [
            *known.phrases.get("".join([NUMBER, *words[start + 1 : start + 2]]), ()),
            *candidates,
        ]
    for phrase in candidates:
        said = words[start : start + len(phrase.words)]
        count: int | None = 1 if len(said) == len(phrase.words) else None
        for wanted, word in zip(phrase.words, said, strict=False):
            if count and wanted == NUMBER:
                count = _read_number(word, phrase.language)
            elif wanted != word:
                count = None
                break
        if count:
            return phrase, count
    return None, 0


def _match_weekday(words: Sequence[str], end: int) -> tuple[int, int] | None:
    """Return the weekday that follows a week, and its end. In "上周五" the two share a word."""
    for start in range(end - 1, min(end + 1, len(words))):
        phrase, _ = _match(words, start)
        if phrase and phrase.unit in WEEKDAYS:
            return WEEKDAYS.index(phrase.unit), start + len(phrase.words)
    return None


def _read_number(word: str, language: str) -> int | None:
    if word.isdecimal():
        return int(word) if len(word) <= MOST_DIGITS else None
    if _HAN.fullmatch(word):
        return 2 if word == "两" else int(unicodedata.numeric(word, 0))
    return load_vocabulary().numbers.get((language, word))


def _is_ordinary(
    text: str, spans: Sequence[regex.Match[str]], words: Sequence[str], start: int, phrase: Phrase
) -> bool:
    """Say whether words that can name a date are used for something else here."""
    end = start + len(phrase.words)
    before, after = words[start - 1] if start else "", words[end] if end < len(words) else ""
    if phrase.words[0] == NUMBER and (before.isnumeric() or before in ("-", ".")):
        return True  # Only the end of a longer number.
    if before in _NOT_AFTER.get(phrase.language, "").split() and phrase.words[0] != "day":
        return phrase.language not in ("es", "de") or words[start] in ("mañana", "morgen")
    if words[start] in _HOMONYMS:
        language, others = _HOMONYMS[words[start]]
        clause = _get_clause(words, start, end)
        return any(_count_common(clause, o) >= _count_common(clause, language) for o in others)
    if _HANGUL.match(words[start]):
        return bool(start and _HANGUL.match(text, spans[start].start() - 1))
    if _HAN.match(words[start]):
        # The halves of two other words, as in "然后|天黑".
        is_cut = bool(before) and before + words[start] in _load_words("zh", 4.5)
        return is_cut and words[end - 1] + after in _load_words("zh", 3.0)
    return False


def _read_tense(words: Sequence[str], start: int, end: int) -> int:
    """Return -1 if the phrase's clause tells of the past, 0 if it may, and else 1.

    Only English is read.
    """
    clause = _get_clause(words, start, end)
    if not any(map(is_past_verb, clause)):
        return 1
    is_aimed_at = start and words[start - 1] in _TOWARD
    return 0 if is_aimed_at or _NOT_PAST.intersection(clause) else -1


def _get_clause(words: Sequence[str], start: int, end: int) -> list[str]:
    before = list(takewhile(_is_in_clause, words[max(0, start - CLAUSE_WORDS) : start][::-1]))
    # "On Friday, I left": the clause is what follows the comma.
    end += len(before) <= 1 and "".join(words[end : end + 1]) == ","
    return [*before, *takewhile(_is_in_clause, words[end : end + CLAUSE_WORDS])]


def _is_in_clause(word: str) -> bool:
    return not _CLAUSE_END.match(word)


def _count_days(phrase: Phrase, count: int, today: date, tense: int) -> tuple[Days, ...]:
    if phrase.unit in WEEKDAYS:
        ahead = (WEEKDAYS.index(phrase.unit) - today.weekday()) % 7
        offsets = {-1: ahead - 7, 1: ahead or 7}
        way = phrase.offset or (tense if phrase.language == "en" else None)
        days = [
            today + timedelta(offset) for offset in ([offsets[way]] if way else offsets.values())
        ]
        return tuple(Days(day, day) for day in days)
    offset = (phrase.offset or 0) * count
    if phrase.unit == "day":
        return (Days(today + timedelta(offset), today + timedelta(offset)),)
    first, step = {
        "week": (today - timedelta(today.weekday()), relativedelta(weeks=1)),
        "month": (today.replace(day=1), relativedelta(months=1)),
        "year": (today.replace(month=1, day=1), relativedelta(years=1)),
    }[phrase.unit]
    return (Days(first + step * offset, first + step * (offset + 1) - timedelta(1)),)


def _write(days: Days, unit: str) -> str:
    first = days.first.isoformat()
    if unit in ("year", "month"):
        return first[:4] if unit == "year" else first[:7]
    return first if days.first == days.last else f"{first} to {days.last.isoformat()}"


def _count_common(words: Sequence[str], language: str) -> int:
    return sum(word in _load_words(language, 5.0) for word in words)


@cache
def _load_words(language: str, above_zipf: float) -> frozenset[str]:
    return frozenset(word for word, _ in read_words(language, above_zipf))
