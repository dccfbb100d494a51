"""Score memories by the dates that a text names: "8 May", "in 2022" or "last week"."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Any, NamedTuple

import numpy as np
from dateutil.parser import parserinfo
from numpy.typing import NDArray

from prose.date_phrases import fold, load_vocabulary
from prose.dates import find_relative_dates

# People tell of a thing some days after it happened.
TOLD_WITHIN_DAYS = 7
# Only the end of a longer text is read.
READ_CHARACTERS = 1_000
# "What did I tell you last week?" has little else to go by, so there the date counts this many
# times. So it does in a text this short, which may well lack its question mark.
ASKED_WEIGHT = 2.5
SHORT_CHARACTERS = 40

_DAY_SECONDS = 86_400
_EPOCH = date(1970, 1, 1).toordinal()
_NAMES = parserinfo()
_MONTH = "|".join(name for spellings in _NAMES.MONTHS for name in spellings)
_DAY = r"[0-3]?[0-9]"
_YEAR = r"[12][0-9]{3}"
_ORDINAL = r"(?:st|nd|rd|th)?"
_THEN_YEAR = rf"(?:,? ?(?:of )?(?P<year>{_YEAR}))"
_LEAD = r"\b(?:in|of|during|last|this|early|late|mid|since|until|between|and)[ -]"
# The most exact first. A bare "may" or "march" is no date, and nor is a bare number.
_FORMS = [
    re.compile(form, re.IGNORECASE | re.ASCII)
    for form in (
        rf"\b(?P<year>{_YEAR})[-/](?P<month>[01]?[0-9])(?:[-/](?P<day>{_DAY}))?(?![0-9])",
        rf"(?:(?P<year>{_YEAR})年)?(?P<month>[01]?[0-9])月(?:(?P<day>{_DAY})[日号])?",
        rf"\b(?P<day>{_DAY}){_ORDINAL} (?:of )?(?P<month>{_MONTH})\b{_THEN_YEAR}?",
        rf"\b(?P<month>{_MONTH})\.? (?:the )?(?P<day>{_DAY}){_ORDINAL}\b{_THEN_YEAR}?",
        rf"\b(?P<month>{_MONTH}){_THEN_YEAR}\b",
        rf"{_LEAD}(?P<month>{_MONTH})\b",
        rf"{_LEAD}(?P<year>{_YEAR})\b",
    )
]

# "8 de mayo", "8. Mai 2023", "мая 2023". Only beside a number, for "Mei" and "Марта" are names.
_WORD_BY_NUMBER = re.compile(
    rf"\b(?P<day>{_DAY})\.? (?:de )?(?P<month>[^\W\d]+)(?: (?:de )?(?P<year>{_YEAR}))?"
    rf"|\b(?P<whole_month>[^\W\d]+) (?:de )?(?P<its_year>{_YEAR})\b"
)


class Period(NamedTuple):
    """A part that is 0 was not named."""

    year: int
    month: int
    day: int


def score_dates(
    columns: Mapping[str, NDArray[Any]], text: str, now: datetime | None
) -> NDArray[np.float64]:
    """Return 1 for each row from a date that the text names, or more if it asks about that time."""
    seconds, text = columns["second"], text[-READ_CHARACTERS:]
    scores = np.zeros(len(seconds))
    if periods := find_periods(text):
        offset = now.utcoffset() if now else None
        local = seconds + int(offset.total_seconds() if offset else 0)
        days = np.clip(local // _DAY_SECONDS + _EPOCH, 1, date.max.toordinal())
        scores += mark_days(days, periods)
    if now and (marked := _mark_relative(seconds, text, now)).any():
        is_asked = len(text) <= SHORT_CHARACTERS or any(mark in text for mark in "?？؟")
        # Of all that was said then, what mattered comes first.
        weights = ASKED_WEIGHT + columns["importance"] if is_asked else 1
        scores = np.maximum(scores, marked * weights)
    return scores


def _mark_relative(seconds: NDArray[np.int64], text: str, now: datetime) -> NDArray[np.bool_]:
    marked = np.zeros(len(seconds), np.bool_)
    spans = {days for found in find_relative_dates(text, now.date()) for days in found.readings}
    # "How are you today?" and "see you tomorrow" ask nothing about the past.
    for days in (each for each in spans if each.first < now.date()):
        start = datetime.combine(days.first, time.min, now.tzinfo).timestamp()
        end = datetime.combine(days.last, time.max, now.tzinfo).timestamp()
        marked |= (seconds >= start) & (seconds <= end)
    return marked


def find_periods(text: str) -> list[Period]:
    """Return the dates that are named outright, not by their distance from today."""
    periods, text = [], _WORD_BY_NUMBER.sub(_translate_month, text)
    for form in _FORMS:
        for found in form.finditer(text):
            periods.append(
                Period(*(_read_number(found.groupdict().get(p)) for p in Period._fields))
            )
        text = form.sub(" ", text)
    return periods


def _translate_month(found: re.Match[str]) -> str:
    word = found["month"] or found["whole_month"]
    if _NAMES.month(word) or not (month := load_vocabulary().months.get(fold(word))):
        return found[0]
    parts = [found["day"], _NAMES.MONTHS[month - 1][0], found["year"] or found["its_year"]]
    return " ".join(filter(None, parts))


def mark_days(days: NDArray[np.int32], periods: list[Period]) -> NDArray[np.bool_]:
    """Mark the days, given as ordinals, that are in a period or soon after it."""
    marked = np.zeros(len(days), np.bool_)
    if not periods or not len(days):
        return marked
    years = [date.fromordinal(day).year for day in np.unique(days).tolist()]
    for period in set(periods):
        for year in {period.year} if period.year else set(years):
            if span := _find_span(year, period.month, period.day):
                marked |= (days >= span[0]) & (days <= span[1] + TOLD_WITHIN_DAYS)
    return marked


def _find_span(year: int, month: int, day: int) -> tuple[int, int] | None:
    try:
        first = date(year, month or 1, day or 1).toordinal()
    except ValueError:
        return None
    return first, first + (0 if day else 30 if month else 365)


def _read_number(word: str | None) -> int:
    return (_NAMES.month(word) or int(word)) if word else 0
