"""The five ways in which SillyTavern has written a date."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from dateutil import parser

# As seconds this would be in the year 5138, so a larger number is milliseconds.
SECONDS_LIMIT = 10**11
YEARS = range(1971, 2200)

_NAMES = parser.parserinfo()
_EPOCH = re.compile(r"\d{9,14}(?:\.\d+)?")
_WITH_LETTERS = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?) ?@ ?(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?"
)
# dateutil would also guess at a part that is missing, and at the order of 01/02/2024.
_ENGLISH = re.compile(
    r"(?i)([a-z]{3})[a-z]*\.? (\d\d?,? [12]\d{3},? (?:at )?(\d\d?)(?::\d\d){1,2}) ?([ap]m)?"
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
    if (found := _ENGLISH.fullmatch(written)) and _NAMES.month(found[1]):
        name, rest, hours, half = found.groups("")
        return parser.parse(f"{name} {rest} {half if int(hours) <= 12 else ''}")
    return datetime.fromisoformat(written)
