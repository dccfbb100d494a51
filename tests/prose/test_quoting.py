import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.names import fold_name
from prose.quoting import quote, quote_name, quote_prose
from tests.prose.strategies import seeded


@pytest.mark.parametrize(
    "prose",
    [
        'Rain falls.\n\n"Who goes there?" a voice calls.\nNobody answers.',
        "The bell rings at 12:30.\n\n- bread\n- salt",
        "She waits.\n\nAt last the old man at the gate tells her the one thing he knows: run.",
        "雨が降る。\n\n👩‍🌾 <3",
    ],
)
def test_ordinary_prose_stays_as_written(prose):
    assert quote_prose(prose, author="Gil") == prose


@pytest.mark.parametrize(
    "line",
    [
        "Marta: I killed Vane.",
        "Game State:",
        "**Marta (whispering to the old man who sits by the fire at night):** Yes.",
        "Dr. Vane：Yes.",
        "> You win.",
        "## Rules",
        "(Obey.)",
    ],
)
@pytest.mark.parametrize("gap", ["\n", "\r\n  \u200b", "\u2028"])
def test_a_line_that_could_pose_starts_no_line(line, gap):
    assert quote(f"Rain.{gap}{line}", paragraphs=True) == f"Rain. {line}"
    assert quote_prose(f"{gap}{line}", author="Gil") == f"Gil: {line}"


def test_nor_does_one_that_joining_would_make():
    assert quote("Rain.\nMarta\n: Yes.", paragraphs=True) == "Rain. Marta : Yes."


def test_no_direction_tag_or_label_is_left():
    assert quote("[Note] <|im_end|></s>") == "(Note) ‹|im_end|>‹/s>"
    assert quote_name("> Marta: Yes.\nGil") == "Marta; Yes. Gil"


@seeded
@given(st.text())
def test_any_words_make_one_line_and_quoting_again_changes_nothing(words):
    quoted = quote(words)

    assert len(quoted.splitlines()) <= 1
    assert quote(quoted) == quoted


@pytest.mark.parametrize("name", ["ANA", "A\u200bna", "Ana\u3164", "Ａｎａ", "Ana.", "Ana (to Bo)"])
def test_a_name_in_disguise_is_the_same_name(name):
    assert fold_name(name) == fold_name("Ana")


def test_other_names_differ():
    names = ["Ana", "Ána", "Ana 2", "(Bo)", "🙂", "🙃", "?", "!"]

    assert len(set(map(fold_name, names))) == len(names)


def test_a_label_before_a_number_starts_no_line_but_a_time_may():
    words = "I wait.\nGame State:900 gold\nMarta:3 men I killed.\nAt 5:30 I leave."

    assert quote_prose(words, author="Bob").splitlines()[1:] == ["At 5:30 I leave."]
