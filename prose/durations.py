"""Put a length of time, or a number of turns, in round words."""

from datetime import date, timedelta

# The largest unit of which there are at least two is the one used.
_UNITS = {
    "year": timedelta(days=365),
    "month": timedelta(days=30),
    "week": timedelta(weeks=1),
    "day": timedelta(days=1),
    "hour": timedelta(hours=1),
    "minute": timedelta(minutes=1),
}


def describe_duration(length: timedelta) -> str:
    """Return the likes of "40 minutes", "30 hours" or "3 weeks"."""
    for unit, size in _UNITS.items():
        if length >= 2 * size:
            return f"{round(length / size)} {unit}s"
    return "a moment"


def describe_day(day: date, today: date) -> str:
    """Return the likes of "today", "yesterday" or "3 weeks ago"."""
    days = (today - day).days
    if abs(days) <= 1:
        return ("tomorrow", "today", "yesterday")[days + 1]
    length = describe_duration(timedelta(abs(days)))
    return f"{length} ago" if days > 0 else f"in {length}"


def describe_turns(count: int) -> str:
    """Round to one digit, so that the words change seldom as a story goes on."""
    if count < 10:
        return "a few turns"
    return f"about {round(count, 1 - len(str(count)))} turns"
