from hypothesis import given
from hypothesis import strategies as st

from prose.cleaning import clean_text
from tests.prose.strategies import seeded


def test_control_characters_go_and_layout_stays():
    assert clean_text("\ufeff a\x00b\x1b\ud800\tc\r\nd\re ") == " ab\tc\nd\ne "


def test_joined_emoji_and_persian_keep_their_joiners():
    text = "👩\u200d🍳 می\u200cروم"
    assert clean_text(text) == text


@seeded
@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_storable_in_one_pass(text):
    cleaned = clean_text(text)
    assert b"\x00" not in cleaned.encode()
    assert clean_text(cleaned) == cleaned
