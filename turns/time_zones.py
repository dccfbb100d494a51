"""Check and look up the names of time zones."""

import re
from datetime import UTC, datetime, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from django.core.exceptions import ValidationError

TIME_ZONE_LENGTH = 64
UNKNOWN_ZONE = "Name a time zone as the IANA database does, such as Europe/Berlin."

_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])_?0?([0-9]{1,2})(?::00)?")


def is_time_zone(name: str) -> bool:
    return name in _load_names()


def validate_time_zone(name: str) -> None:
    if not is_time_zone(name):
        raise ValidationError(UNKNOWN_ZONE)


def find_zone_name(words: str) -> str:
    """Return the zone that a person means by "new york", "Asia/Tokyo" or "UTC+8", or else ""."""
    wanted = "_".join(words.casefold().split())
    if offset := _OFFSET.fullmatch(wanted):
        # These names count hours westward.
        wanted = f"etc/gmt{'-' if offset[1] == '+' else '+'}{offset[2]}"
    named = (name for name in _load_names() if f"/{name.casefold()}".endswith(f"/{wanted}"))
    return min(named, default="")


def get_zone(name: str | None) -> tzinfo:
    """Return the zone of this name, or UTC if there is none."""
    return ZoneInfo(name) if name and is_time_zone(name) else UTC


def convert_time(at: datetime, zone: tzinfo | None) -> datetime:
    """Return the moment in that zone, or as it is at the very ends of the calendar."""
    try:
        return at.astimezone(zone or UTC)
    except OverflowError:
        return at


@cache
def _load_names() -> frozenset[str]:
    return frozenset(available_timezones())
