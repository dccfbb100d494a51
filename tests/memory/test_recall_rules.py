from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.recall.cache import Cache
from memory.recall.cue import Cue
from memory.recall.dates import find_periods
from memory.recall.duplicates import is_repeat, read_wording
from memory.recall.terms import PASSAGE_CHARACTERS, split_passages

SCENERY = "A cold wind crosses the wide moor, past stones, sheep, heather and one leaning mill. "


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "字" * 90, "。", "x" * 600, " " * 600])))
def test_passages_are_short_and_lose_nothing(pieces):
    passages = split_passages("".join(pieces))

    assert "".join("".join(passages).split()) == "".join("".join(pieces).split())
    assert all(0 < len(passage) <= PASSAGE_CHARACTERS + 3 for passage in passages)


@pytest.mark.parametrize(
    ("text", "periods"),
    [
        ("on 8 May, 2023", [(2023, 5, 8)]),
        ("on Sept. 3rd", [(0, 9, 3)]),
        ("May 2023 or 2024-02-29", [(2024, 2, 29), (2023, 5, 0)]),
        ("in June", [(0, 6, 0)]),
        ("during 2022", [(2022, 0, 0)]),
        ("2023年5月8日", [(2023, 5, 8)]),
        ("el 8 de mayo de 2023", [(2023, 5, 8)]),
        ("am 3. März", [(0, 3, 3)]),
        ("Bo and Mei, where is Марта?", []),
        ("May I march north?", []),
        ("The code is 2023", []),
    ],
)
def test_dates_are_read_from_a_question(text, periods):
    assert find_periods(text) == periods


@pytest.mark.parametrize(
    ("first", "second", "repeats"),
    [
        ("You bury the key.", "> you buried the key", True),
        (SCENERY, SCENERY + "Slowly.", True),
        ("The code is 4417.", "The code is now 9921.", False),
        (SCENERY + "Dig by the oak.", SCENERY + "Dig by the elm.", False),
        (SCENERY + "It is locked.", SCENERY + "It is not locked.", False),
        (SCENERY + "It is locked.", SCENERY + "It isn't locked.", False),
        (SCENERY + "Pay coins.", SCENERY + "Pay 30 coins.", False),
        ("Ann owes Bob.", "Bob owes Ann.", False),
        ("The lamp is on.", "The lamp is off.", False),
        ("The key is in the box.", "The key is out of the box.", False),
        ("I owe you a horse.", "You owe me a horse.", False),
    ],
)
def test_a_repeat_adds_no_fact(first, second, repeats):
    assert is_repeat(read_wording(first), read_wording(second)) == repeats


def test_a_speakers_name_is_left_out_of_what_is_embedded():
    assert Cue("Where is Ann's horse?").phrase_subject({"ann"}) == "Where is horse?"
    assert Cue("Who is Ann?").phrase_subject({"ann"}) == "Who is Ann?"


def test_someone_spoken_to_is_not_the_subject():
    assert "ann" in Cue("Ann, shall we sail?").addressed
    assert "ann" in Cue("Shall we sail, Ann?").addressed
    assert "ann" not in Cue("Did Ann sail?").addressed


def test_a_value_larger_than_the_cache_is_kept_until_another_needs_room():
    cache = Cache(lambda: SimpleNamespace(size_bytes=0), limit_bytes=100)
    sizes = []
    for key in "aaba":
        with cache.borrow(key) as value:
            sizes.append(value.size_bytes)
            value.size_bytes = 500

    assert sizes == [0, 500, 0, 0]


def test_a_full_cache_drops_what_was_used_longest_ago():
    @dataclass
    class Value:
        size_bytes: int = 0

    cache = Cache(Value, limit_bytes=100)
    for key in "abac":
        with cache.borrow(key) as value:
            value.size_bytes = 40

    with cache.borrow("a") as kept, cache.borrow("b") as dropped:
        assert (kept.size_bytes, dropped.size_bytes) == (40, 0)
