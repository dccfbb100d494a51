from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.dates import replace_relative_dates

WEDNESDAY = datetime(2026, 12, 30, 9, tzinfo=UTC)
LAST_WEEK = "(2026-12-21 to 2026-12-27)"


@pytest.mark.parametrize(
    "dated",
    [
        f"dad died last week {LAST_WEEK}",
        "interview on friday (2027-01-01)",
        "we buried him on Friday (2026-12-25). It is cold.",
        "On Friday (2026-12-25), I left",
        "I'm worried that my interview on friday (2026-12-25 / 2027-01-01) goes badly",
        "they moved it to Friday (2026-12-25 / 2027-01-01)",
        "last Friday (2026-12-25) is a blur, and so is last night (2026-12-29)",
        "Yesterday (2026-12-29) I quit, and I leave the day after tomorrow (2027-01-01).",
        "I moved two weeks ago (2026-12-14 to 2026-12-20), or 3 days ago (2026-12-27)",
        "we marry next month (2027-01) and met last year (2025)",
        f"mi padre murió la semana pasada {LAST_WEEK}",
        "llegué hace dos días (2026-12-28) y salgo mañana (2026-12-31) por la mañana",
        f"Ich war letzte Woche {LAST_WEEK} krank, morgen (2026-12-31) arbeite ich",
        "Das Gespräch ist am Freitag (2026-12-25 / 2027-01-01)",
        f"папа умер на прошлой неделе {LAST_WEEK}",
        "я приехал 5 дней назад (2026-12-25), а вчера (2026-12-29) заболел",
        f"我爸爸上周 {LAST_WEEK}去世了",
        "下周五 (2027-01-08)考试",
        "我下周五 (2027-01-08)面试，三天前 (2026-12-27)才知道",
        "他说明天 (2026-12-31)来",
        "昨日 (2026-12-29)猫を拾った",
        "어제 (2026-12-29)는 비가 왔어",
        "je suis arrivé hier (2026-12-29)",
        "cheguei ontem (2026-12-29)",
    ],
)
def test_a_relative_date_keeps_its_words_and_gains_its_days(dated):
    said = "".join(part.split(")")[-1] for part in dated.split(" ("))

    assert replace_relative_dates(said, WEDNESDAY) == dated
    assert replace_relative_dates(dated, WEDNESDAY) == dated


@pytest.mark.parametrize(
    "text",
    [
        "I may march a second time, now that we sat in the sun and wed",
        "My strongbox code is 7741, room 12, printed in 3d",
        "It was the last week of the war, my last year at school. I swim every Friday.",
        "Guten Morgen! Ich bin so müde, die Katze ist hier",
        "El mar es bonito por la mañana, dame un segundo",
        "Марта, моя сестра, сейчас дома, вот и всё",
        "然后天黑了，之前天气很好，加上周围很安静，我有一点累",
        "十三天前",
        "9999 years ago, or in 99999999999999999999 days",
    ],
)
def test_ordinary_words_and_numbers_are_no_dates(text):
    assert replace_relative_dates(text, WEDNESDAY) == text


@given(st.text(), st.datetimes())
def test_any_text_at_any_time_keeps_its_words(text, now):
    assert replace_relative_dates(f"{text}. Next year", now).startswith(text[:1])
