"""The five ways in which SillyTavern has written a date."""

import re
from contextlib import suppress
from datetime import UTC, datetime

# As seconds this would be in the year 5138, so a larger number is milliseconds.
SECONDS_LIMIT = 10**11
YEARS = range(1971, 2200)

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EPOCH = re.compile(r"\d{9,14}(?:\.\d+)?")
_WITH_LETTERS = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?) ?@ ?(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?"
)
_ENGLISH = re.compile(
    r"(?i)([a-z]{3})[a-z]*\.? (\d\d?),? (\d{4}),? (?:at )?(\d\d?):(\d\d)(?::(\d\d))? ?([ap]m)?"
)


def read_date(value: object) -> datetime | None:
    """Return the moment, if it is a likely one. A date that names no time zone is taken as UTC."""
    with suppress(ValueError, OverflowError, OSError):
        moment = _parse(" ".join(str(value).split()))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if moment.year in YEARS:
            return moment
    return None


def _parse(written: str) -> datetime:
    if _EPOCH.fullmatch(written):
        number = float(written)
        return datetime.fromtimestamp(number / 1000 if number > SECONDS_LIMIT else number, UTC)
    if found := _WITH_LETTERS.fullmatch(written):
        year, month, day, hour, minute, second, milliseconds = map(int, found.groups("0"))
        return datetime(year, month, day, hour, minute, second, milliseconds * 1000, UTC)
    if found := _ENGLISH.fullmatch(written):
        day, year, hour, minute, second = map(int, found.groups("0")[1:-1])
        if found[7]:
            hour = hour % 12 + 12 * (found[7].lower() == "pm")
        return datetime(
            year, _MONTHS.index(found[1].lower()) + 1, day, hour, minute, second, 0, UTC
        )
    return datetime.fromisoformat(written)
