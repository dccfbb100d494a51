import pytest

from prose.proper_names import Clue, find_candidates, is_name

BOTH = Clue.CAPITAL | Clue.SUBJECT


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Tobin rows you to Saltmere.", [("Tobin", Clue.SUBJECT), ("Saltmere", Clue.CAPITAL)]),
        ("The Drowned Bell is shut.", [("Drowned Bell", BOTH)]),
        ("Yesterday Tobin left.", [("Tobin", BOTH)]),
        ("We met Mr. Pell and O'Brien.", [("Mr. Pell", Clue.CAPITAL), ("O'Brien", Clue.CAPITAL)]),
        ('"Go," says Tobin. "No," Ilse says.', [("Tobin", BOTH), ("Ilse", BOTH)]),
        ("— Да, — сказал Тобин.", [("Тобин", BOTH)]),
        ("It is Tobin's. Don't, I said. RUN!", [("Tobin", Clue.CAPITAL)]),
        ("托宾划着船。", []),
    ],
)
def test_candidates_are_found_by_their_capitals(text, found):
    assert [(each.name, each.clues) for each in find_candidates(text)] == found


@pytest.mark.parametrize(
    ("name", "clues", "turns", "expected"),
    [
        ("Saltmere", Clue.CAPITAL, 2, True),
        ("Wednesday", Clue.CAPITAL, 9, False),
        ("Tür", Clue.CAPITAL, 9, False),
        ("Rose", BOTH, 2, True),
        ("Rain", Clue.SUBJECT, 9, False),
        ("Tobin", Clue.SUBJECT, 2, False),
        ("Tobin", Clue.SUBJECT, 3, True),
        ("托宾", Clue.ABOUT, 2, True),
    ],
)
def test_a_common_word_needs_more_clues_to_be_a_name(name, clues, turns, expected):
    assert is_name(name, clues, turns=turns) == expected
