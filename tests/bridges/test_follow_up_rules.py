from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from bridges.follow_ups.choice import Plan, QuietHours, choose_due, find_last_day, may_write
from bridges.follow_ups.consent import read_wish
from turns.time_zones import find_zone_name

WEDNESDAY = datetime(2026, 3, 11, 18, tzinfo=UTC)
NIGHT = QuietHours(time(22), time(9))


def plan(words, *, at=WEDNESDAY, is_promise=True):
    return Plan(hash(words), at, is_promise, (words,))


def on(day, hour=10):
    return datetime(2026, 3, day, hour, tzinfo=UTC)


def choose(plans, now, wrote_at=None):
    return [each.plan.wordings[0] for each in choose_due(plans, now, wrote_at=wrote_at)]


@pytest.mark.parametrize(
    ("words", "is_promise", "day"),
    [
        ("ugh i have a job interview tomorrow, so nervous", True, "2026-03-12"),
        ("got my driving test on friday wish me luck", True, "2026-03-13"),
        ("they moved it from tomorrow to friday", False, "2026-03-13"),
        ("i have a presentation today at 3", True, "2026-03-11"),
        ("im moving next week", False, "2026-03-22"),
        ("we fly to lisbon on March 20", False, "2026-03-20"),
        ("the wedding is in June", True, "2026-06-30"),
        ("exam's on the 4th and i havent started", True, "2026-04-04"),
        ("Ana has an interview on 2026-03-16.", True, "2026-03-16"),
        ("下周五考试", True, "2026-03-20"),
        ("got fired today", False, None),
        ("had my interview yesterday", False, None),
        ("we broke up on March 2", False, None),
        ("we moved here in October", False, None),
        ("i live on the 14th floor", False, None),
        ("see you on February 30", True, None),
    ],
)
def test_a_plans_day_is_read_from_its_words(words, is_promise, day):
    found = find_last_day(plan(words, is_promise=is_promise), WEDNESDAY.date())

    assert found == (day and date.fromisoformat(day))


def test_a_plan_is_due_from_the_day_after_its_own_for_a_week():
    plans = [plan("interview tomorrow")]

    assert [day for day in range(11, 25) if choose(plans, on(day))] == list(range(13, 20))


def test_tomorrow_is_counted_in_the_players_zone():
    # It was already Thursday in Tokyo.
    tokyo = ZoneInfo("Asia/Tokyo")
    plans = [plan("interview tomorrow")]

    assert not choose(plans, datetime(2026, 3, 13, 23, tzinfo=tokyo))
    assert choose(plans, datetime(2026, 3, 14, 9, tzinfo=tokyo))


def test_a_follow_up_closes_what_was_due_and_leaves_what_is_to_come():
    plans = [plan("interview tomorrow"), plan("so nervous for tomorrow"), plan("exam on friday")]

    assert choose(plans, on(13)) == ["interview tomorrow", "so nervous for tomorrow"]
    assert choose(plans, on(13, 20), wrote_at=on(13)) == []
    assert choose(plans, on(14), wrote_at=on(13)) == ["exam on friday"]


def test_a_promise_with_no_day_waits_unless_it_goes_with_one_that_has():
    promise = plan("I promise I'll tell you how it went")

    assert (choose([promise], on(13)), len(choose([promise], on(14)))) == ([], 1)
    assert choose([promise, plan("surgery next tuesday")], on(14)) == []
    assert choose([plan("my cat is ill", is_promise=False)], on(14)) == []


def test_nobody_writes_at_night_into_a_talk_or_twice_unanswered():
    def may(now, quiet=NIGHT, heard_at=WEDNESDAY, wrote_at=None):
        return may_write(now, quiet, heard_at=heard_at, wrote_at=wrote_at)

    assert [hour for hour in range(24) if may(on(13, hour))] == list(range(9, 22))
    assert not may(on(13, 10), QuietHours(time(8), time(16)))
    assert may(on(13, 3), QuietHours(time(0), time(0)))
    assert not may(on(13), heard_at=on(13) - timedelta(hours=1))
    assert not may(on(15), wrote_at=on(13))
    assert may(on(15), heard_at=on(14), wrote_at=on(13))


@pytest.mark.parametrize(
    ("words", "is_on", "quiet", "zone"),
    [
        ("On new york", True, None, "America/New_York"),
        ("on, Asia/Shanghai 23-8", True, (time(23), time(8)), "Asia/Shanghai"),
        ("on UTC-5 10:30pm to 7am", True, (time(22, 30), time(7)), "Etc/GMT+5"),
        ("on +8", True, None, "Etc/GMT-8"),
        ("24:00-9:00", None, (time(0), time(9)), ""),
        ("on Narnia", True, None, ""),
        ("off", False, None, ""),
    ],
)
def test_the_command_is_read_as_people_write_it(words, is_on, quiet, zone):
    wish = read_wish(words)

    assert (wish.is_on, wish.quiet, find_zone_name(wish.place)) == (is_on, quiet, zone)
