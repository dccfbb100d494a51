"""Decide whether a character writes first now, and about what."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memory.recall.dates import Period, find_periods
from prose.dates import Days, find_relative_dates

# A follow-up never cuts into a talk, or comes hard on its heels.
LULL = timedelta(hours=3)
# A promise that names no day is taken to be for this much later.
UNDATED_WAIT = timedelta(days=2)
# So long after its day, asking would be odd.
STALE_AFTER = timedelta(days=7)
# What is said within this time is taken to be about one thing.
ONE_SITTING = timedelta(hours=1)
# A date with no year that is further off is the one that has passed: "we moved here in May".
FURTHEST_PROMISE = timedelta(days=270)
FURTHEST_OTHER = timedelta(days=31)
MOST_PLANS = 3

_DAY_OF_MONTH = re.compile(r"\bon the ([0-3]?[0-9])(?:st|nd|rd|th)\b|(?<![0-9])([0-3]?[0-9])号")


class QuietHours(NamedTuple):
    """Times of the player's day. With both the same, there are none."""

    start: time
    end: time

    def covers(self, moment: datetime) -> bool:
        if self.start <= self.end:
            return self.start <= moment.time() < self.end
        return not self.end <= moment.time() < self.start


@dataclass(frozen=True)
class Plan:
    """A claim that a player made, which may tell of something to come."""

    note_id: int
    said_at: datetime
    is_promise: bool
    # Where to look for its day, the most exact first.
    wordings: Sequence[str]


class Due(NamedTuple):
    plan: Plan
    # None if it named no day.
    last_day: date | None


def may_write(
    now: datetime, quiet: QuietHours, *, heard_at: datetime, wrote_at: datetime | None
) -> bool:
    """Say whether the hour is right, and the last follow-up has had its answer."""
    is_answered = wrote_at is None or heard_at > wrote_at
    return is_answered and now - heard_at >= LULL and not quiet.covers(now)


def choose_due(plans: Sequence[Plan], now: datetime, *, wrote_at: datetime | None) -> list[Due]:
    """Return the latest plans whose day is over. `now` is in the player's time zone.

    A follow-up closes every plan that was due when it was written, so none comes up twice.
    """
    days = {plan: find_last_day(plan, plan.said_at.astimezone(now.tzinfo).date()) for plan in plans}
    dated = [plan.said_at for plan, day in days.items() if day]
    earliest = now.date() - STALE_AFTER
    if wrote_at:
        earliest = max(earliest, wrote_at.astimezone(now.tzinfo).date())
    due = []
    for plan, day in days.items():
        # "I'll tell you how it went" is about the thing whose day was just named.
        if not day and (
            not plan.is_promise or any(abs(plan.said_at - at) < ONE_SITTING for at in dated)
        ):
            continue
        ends = day or (plan.said_at + UNDATED_WAIT).astimezone(now.tzinfo).date()
        if earliest <= ends < now.date():
            due.append(Due(plan, day))
    return sorted(due, key=lambda each: each.plan.said_at)[-MOST_PLANS:]


def find_last_day(plan: Plan, said_on: date) -> date | None:
    """Return the last coming day that a plan names. Only a promise can be for the same day."""
    for words in plan.wordings:
        spans = [days for each in find_relative_dates(words, said_on) for days in each.readings]
        if spans := spans or list(_find_named_days(words, said_on, is_promise=plan.is_promise)):
            first, last = max(spans)
            return last if first > said_on or (plan.is_promise and last >= said_on) else None
    return None


def _find_named_days(words: str, said_on: date, *, is_promise: bool) -> Iterator[Days]:
    """Yield the first and last day of each "March 20", "in June" or "on the 14th"."""
    periods = [period for period in find_periods(words) if period.month]
    furthest = FURTHEST_PROMISE if is_promise else FURTHEST_OTHER
    if is_promise and not periods and (found := _DAY_OF_MONTH.search(words)):
        day = int(found[1] or found[2])
        month = said_on + relativedelta(months=int(day < said_on.day))
        periods = [Period(month.year, month.month, day)]
    for year, month_number, day in periods:
        with suppress(ValueError):  # Such as February 30.
            first = date(year or said_on.year, month_number, day or 1)
            length = relativedelta(days=0) if day else relativedelta(day=31)
            if not year and first + length < said_on:
                first += relativedelta(years=1)
            if not year and first - said_on > furthest:
                first -= relativedelta(years=1)
            yield Days(first, first + length)
