import pytest
from hypothesis import given
from hypothesis import strategies as st

from adventures.play.candidate_ranking import Candidate, rank_candidates
from tests.prose.strategies import prose, seeded

STORY = (
    "Rain hammers the shutters of the inn while the priest counts his dominoes "
    "and Marta banks the fire for the night."
)
GOOD = Candidate(
    "The door gives way with a groan. Beyond it, wet steps lead down toward a candle "
    "that somebody has only just blown out.",
    cut_off=False,
)


@pytest.mark.parametrize(
    "worse",
    [
        Candidate(f"{GOOD.text} You wait.", cut_off=True),
        Candidate(f"{GOOD.text} And then", cut_off=False),
        Candidate("The bell rings again. " * 8, cut_off=False),
        Candidate(STORY, cut_off=False),
        Candidate(f"As an AI, I suggest this. {GOOD.text}", cut_off=False),
        Candidate("It opens.", cut_off=False),
        Candidate("", cut_off=False),
    ],
)
def test_a_fresh_whole_reply_beats_a_flawed_one(worse):
    assert rank_candidates([worse, GOOD], recent=[STORY]) == [GOOD, worse]


def test_equally_good_replies_keep_their_order():
    other = Candidate(STORY, cut_off=False)
    assert rank_candidates([other, GOOD], recent=[]) == [other, GOOD]
    assert rank_candidates([GOOD, other], recent=[]) == [GOOD, other]


def test_of_two_replies_with_the_same_words_the_better_stays():
    assert rank_candidates([Candidate(GOOD.text.upper(), cut_off=True), GOOD], recent=[]) == [GOOD]


@seeded
@given(st.lists(st.builds(Candidate, prose, st.booleans()), min_size=1, max_size=3))
def test_ranking_always_leaves_a_reply_and_is_settled(candidates):
    ranked = rank_candidates(candidates, recent=[STORY])
    assert ranked
    assert set(ranked) <= set(candidates)
    assert rank_candidates(ranked, recent=[STORY]) == ranked
