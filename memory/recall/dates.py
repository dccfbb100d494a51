"""Parse the days, months and years that a question names."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
from dateutil.parser import parserinfo
from numpy.typing import NDArray

# People tell of a thing some days after it happened.
TOLD_WITHIN_DAYS = 7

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


class Period(NamedTuple):
    """A part that is 0 was not named."""

    year: int
    month: int
    day: int


def find_periods(text: str) -> list[Period]:
    periods = []
    for form in _FORMS:
        for found in form.finditer(text):
            periods.append(
                Period(*(_read_number(found.groupdict().get(p)) for p in Period._fields))
            )
        text = form.sub(" ", text)
    return periods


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
