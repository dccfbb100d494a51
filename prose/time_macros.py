"""The macros that tell the time, in the English formats that SillyTavern gives them."""

import re
from collections.abc import Mapping
from datetime import datetime, timedelta, timezone
from typing import NamedTuple

from django.utils import dateformat, translation

from prose.durations import describe_duration
from prose.quoting import quote

UNKNOWN = "unknown"
# Each macro's format, and the fields of the game state that stand in for it on story time.
_PLAIN = {
    "time": ("LT", ("time", "time of day", "hour")),
    "isotime": ("HH:mm", ("time", "time of day", "hour")),
    "date": ("LL", ("date", "day")),
    "isodate": ("YYYY-MM-DD", ("date", "day")),
    "weekday": ("dddd", ("weekday", "day")),
}
NAMES = frozenset((*_PLAIN, "time_utc", "datetimeformat", "idle_duration", "idleduration"))

# The tokens of Moment.js, as Django's date formats.
_TOKENS = {
    "LLLL": "l, F j, Y g:i A",
    "LLL": "F j, Y g:i A",
    "LL": "F j, Y",
    "L": "m/d/Y",
    "llll": "D, M j, Y g:i A",
    "lll": "M j, Y g:i A",
    "ll": "M j, Y",
    "l": "n/j/Y",
    "LTS": "g:i:s A",
    "LT": "g:i A",
    "YYYY": "Y",
    "yyyy": "Y",
    "YY": "y",
    "MMMM": "F",
    "MMM": "M",
    "MM": "m",
    "M": "n",
    "DDD": "z",
    "DD": "d",
    "Do": "jS",
    "D": "j",
    "dddd": "l",
    "ddd": "D",
    "d": "w",
    "W": "W",
    "HH": "H",
    "H": "G",
    "hh": "h",
    "h": "g",
    "mm": "i",
    "ss": "s",
    "A": "A",
    "ZZ": "O",
    "X": "U",
}
# Those for which Django has no letter.
_COMPUTED = {
    "m": lambda at: str(at.minute),
    "s": lambda at: str(at.second),
    "a": lambda at: "am" if at.hour < 12 else "pm",
    "Z": lambda at: at.isoformat()[-6:],
}
_TOKEN = re.compile("|".join([r"\[([^\[\]]*)\]", *sorted(_TOKENS | _COMPUTED, key=len)[::-1]]))
_OFFSET = re.compile(r"(?i)(?:utc)?([+-](?:1[0-4]|0?\d))")


class Now(NamedTuple):
    """The present of one turn."""

    # In the player's time zone. None on story time.
    local: datetime | None = None
    # Since the player's line before this one.
    idle: timedelta | None = None
    story_fields: Mapping[str, object] = {}


def tell_time(name: str, argument: str, now: Now) -> str:
    """Return what one of `NAMES` stands for."""
    pattern, fields = _PLAIN.get(name, _PLAIN["time"])
    if now.local is None:
        told = {field.lower(): value for field, value in now.story_fields.items()}
        known = (told[field] for field in fields if name in _PLAIN and field in told)
        return quote(str(next(known, UNKNOWN)))
    if name.startswith("idle"):
        return "just now" if now.idle is None else describe_duration(now.idle)
    if name == "datetimeformat":
        return format_time(now.local, argument.strip())
    if offset := _OFFSET.fullmatch(argument.strip()):
        return format_time(now.local.astimezone(timezone(timedelta(hours=int(offset[1])))), pattern)
    return format_time(now.local, pattern)


def format_time(at: datetime, pattern: str) -> str:
    """Write a time by a pattern of Moment.js, in which square brackets keep words as they are."""

    def write(token: re.Match[str]) -> str:
        if token[0] in _TOKENS:
            return dateformat.format(at, _TOKENS[token[0]])
        return _COMPUTED[token[0]](at) if token[0] in _COMPUTED else token[1]

    with translation.override(None):
        return _TOKEN.sub(write, pattern)


def describe_difference(argument: str) -> str:
    """Say how far the first of two ISO times, parted by `::`, lies from the second."""
    try:
        first, second = (datetime.fromisoformat(each.strip()) for each in argument.split("::"))
        length = first - second
    except (TypeError, ValueError):
        return UNKNOWN
    words = describe_duration(abs(length))
    return f"in {words}" if length > timedelta() else f"{words} ago"
