from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from prose.macros import Macros, list_unknown_macros
from prose.time_macros import Now
from prose.variables import Variables

EVENING = Now(datetime(2026, 3, 1, 21, 5, tzinfo=ZoneInfo("Europe/Berlin")), timedelta(hours=3))


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("{{getvar::a}}|{{setvar:: a ::x::y}}{{GetVar::a}}", "|x::y"),
        ("{{incvar::a}} {{incvar::a}} {{decvar::b}}", "1 2 -1"),
        ("{{setvar::a::0.1}}{{addvar::a::0.2}}{{getvar::a}}", "0.3"),
        ("{{addvar::a::red}}{{addvar::a:: fox}}{{getvar::a}}", "red fox"),
        ('{{setvar::a::["x"]}}{{addvar::a::y}}{{getvar::a}}', '["x","y"]'),
        ("{{setglobalvar::a::1}}{{getvar::a}}|{{incglobalvar::a}}", "|2"),
        ("{{setvar::a::{{char}}}}{{getvar::a}}", "Mei"),
        ("{{time}}, {{weekday}}, {{date}}", "9:05 PM, Sunday, March 1, 2026"),
        ("{{isodate}} {{isotime}} {{idle_duration}}", "2026-03-01 21:05 3 hours"),
        ("{{time_UTC-5}} {{time_UTC+9}} {{time::UTC+0}}", "3:05 PM 5:05 AM 8:05 PM"),
        ("{{datetimeformat ddd Do MMM [at] h:mm a Z}}", "Sun 1st Mar at 9:05 pm +01:00"),
        ("{{timeDiff::{{isodate}} {{isotime}}::2026-03-04 21:05}}", "3 days ago"),
    ],
)
def test_what_a_macro_gives(text, wanted):
    assert Macros("Mei", variables=Variables(), read_now=lambda: EVENING).expand(text) == wanted
    assert not list_unknown_macros(text)


def test_story_time_comes_from_the_game_state():
    macros = Macros(read_now=lambda: Now(story_fields={"Time": "dusk"}))
    assert macros.expand("{{time}}, {{date}}") == "dusk, unknown"


def test_a_variable_stops_growing():
    macros = Macros(variables=Variables(room=100_000), warnings=[])
    macros.expand("{{setvar::a::x}}" + "{{addvar::a::{{getvar::a}}}}" * 20)
    assert len(macros.expand("{{getvar::a}}")) == 4096
    assert macros.warnings == [
        "The variable “a” is unchanged: it would grow past 8,000 characters."
    ]
