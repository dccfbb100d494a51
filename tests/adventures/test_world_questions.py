import pytest
from hypothesis import given
from hypothesis import strategies as st

from adventures.world_questions import fill_answers, find_player_name, find_questions
from tests.prose.strategies import seeded


def test_questions_are_asked_once_in_order():
    texts = ["${Who?} of ${ Where? }", "${Who?} ${} $5 ${never closed", "${Why?}"]
    assert find_questions(texts) == ["Who?", "Where?", "Why?"]


def test_an_answer_that_looks_like_a_question_stays_text():
    assert fill_answers("${a} ${ b }", {"a": r"${b}\1", "b": "two"}) == r"${b}\1 two"


def test_an_unanswered_question_still_reads_as_a_sentence():
    text = "${What is your name?} carries ${What do you carry?}."
    assert fill_answers(text, {"What is your name?": " "}) == "Stranger carries something."


@pytest.mark.parametrize(
    "question",
    [
        "What is your name?",
        "What’s your character’s name?",
        "character.name",
        "Name",
        "Enter your first name...",
        "What do they call you?",
    ],
)
def test_the_players_name_is_found_among_other_names(question):
    answers = {
        "What is your dog's name?": "Rex",
        "What is the name of your ship?": "Gull",
        "What is your name for the sword?": "Biter",
        question: " Ana ",
    }
    assert find_player_name(answers) == "Ana"


def test_a_world_need_not_ask_for_a_name():
    assert find_player_name({"What is your quest?": "The grail"}) == ""


@seeded
@given(st.text(min_size=1).map(str.strip).filter(bool))
def test_any_answer_goes_in_as_typed(answer):
    assert fill_answers("<${q}>", {"q": answer}) == f"<{answer}>"
