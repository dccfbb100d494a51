import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.matching import Matcher, mentions
from tests.prose.strategies import seeded


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("cat", "The CAT."),
        (" cat ", "a _cat_ sleeps"),
        ("Marta", "Marta’s inn"),
        ("Devil's Gate", "the devil’s gate"),
        ("old mill", "the *old*\nmill"),
        ("half-elf", "a half elf"),
        ("abbaye", "dans l'abbaye"),
        ("istanbul", "İstanbul'da"),
        ("Dr. Vane", "ask Dr Vane"),
        ("Dr Vane", "ask Dr. Vane"),
        ("C++", "I write C++."),
        ("❤", "with❤️love"),
        ("龙门", "我走进龙门客栈"),
        ("Marta", "我问Marta了"),
        ("ドラゴン", "赤いドラゴンが来た"),
        ("แมว", "ฉันเห็นแมวดำ"),
        ("किताब", "यह किताब है"),
        ("마르타", "마르타에게 말한다"),
        ("고양이", "고양이가 잔다"),
    ],
)
def test_a_key_is_found_as_a_whole_word(key, text):
    assert Matcher([key, "unrelated"]).find(text) == {key}


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("cat", "scatter the cats"),
        ("Don", "I don't know"),
        ("old mill", "He is old. Mill workers are not."),
        ("C++", "vitamin C"),
        (".*", "anything"),
        ("🇫🇷", "🇨🇫🇷🇺"),
        ("龙门", "一条龙，门开了"),
        ("कम", "कमी"),
        ("용", "용사가 사용한다"),
        ("", "anything"),
        (" \u200d", "a \u200d b"),
    ],
)
def test_a_key_is_not_found_in_part_or_when_empty(key, text):
    assert not mentions(text, key)


def test_overlapping_keys_and_other_spellings_are_all_found():
    keys = {"old mill", "Old Mill", "mill", "mill pond", "the old mill pond"}
    assert Matcher(keys).find("By the old mill pond.") == keys


phrases = st.lists(st.sampled_from(["ab", "ba", "aba"]), min_size=1, max_size=4).map(" ".join)


@seeded
@given(st.lists(phrases, max_size=8), st.lists(phrases, max_size=4).map(" ".join))
def test_the_matcher_agrees_with_a_plain_search(keys, text):
    assert Matcher(keys).find(text) == {key for key in keys if f" {key} " in f" {text} "}


@seeded
@given(st.text(), st.text())
def test_nothing_around_a_word_hides_it(before, after):
    assert mentions(f"{before} lantern {after}", "Lantern")
