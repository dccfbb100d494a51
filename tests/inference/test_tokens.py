from math import ceil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.tokens import clip_to_tokens, count_tokens


@given(st.text(), st.text())
def test_joined_texts_cost_no_more_than_their_pieces_and_no_less_than_a_quarter(first, second):
    joined = first + second
    assert (
        ceil(len(joined) / 4) <= count_tokens(joined) <= count_tokens(first) + count_tokens(second)
    )


@given(st.text(), st.integers(0, 40), st.sampled_from(["start", "end"]))
def test_clipping_keeps_as_much_as_fits(text, limit, keep):
    clipped = clip_to_tokens(text, limit, keep=keep)

    assert count_tokens(clipped) <= limit
    assert text.startswith(clipped) if keep == "start" else text.endswith(clipped)
    one_more = text[: len(clipped) + 1] if keep == "start" else text[-len(clipped) - 1 :]
    assert clipped == text or count_tokens(one_more) > limit


@pytest.mark.parametrize("text", ["我走进龙门客栈", "1234567890", "🐉🔥"])
def test_dense_scripts_cost_at_least_a_token_a_character(text):
    assert count_tokens(text) >= len(text)


def test_half_a_surrogate_pair_is_counted():
    assert count_tokens("\ud83d") > 0
