"""These go by spelling alone, as a server with no embedder does."""

import pytest

from memory.requests.parsing import read_request
from memory.requests.subjects import Subject


@pytest.mark.parametrize(
    "text",
    [
        "Forget that.",
        '"Forget that."',
        "Actually, please forget that!",
        "Mara, forget that, will you?",
        "Oops. Forget I said that.",
        "Pretend I never said that.",
        "Could you please forget what I just told you?",
        "*sighs* Scratch that.",
        "forget that lol 😅",
        "Can we just forget I said that?",
        "/forget",
        "/FORGET that",
    ],
)
def test_forget_that_points_back(text):
    wish = read_request(text).forgetting

    assert wish.points_back
    assert not wish.everything
    assert not wish.told


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Forget what I said about the ledger.", ["ledger"]),
        ("Forget what I said about Tom and Anna.", ["tom", "anna"]),
        ("Mara, forget what I said earlier about Anna, please.", ["anna"]),
        ("I want you to forget everything I’ve told you about my sister.", ["sister"]),
        ("Forget I ever mentioned the key.", ["key"]),
        ("Forget what I said about my dream.", ["dream"]),
        ("Olvida lo que te dije de mi hermana.", ["hermana"]),
        ("/forget the ledger", ["ledger"]),
    ],
)
def test_the_subject_is_what_is_left_of_the_request(text, words):
    [sentence] = read_request(text).forgetting.subjects

    assert list(Subject.of_request(sentence.text, ["Mara"]).words.values()) == words


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Remember that!", []),
        ("Remember this: the word is heron.", ["Remember this: the word is heron."]),
        ("Please remember that I hate eels.", ["Please remember that I hate eels."]),
        ("I hate eels. Keep that in mind.", ["I hate eels."]),
        ("my bday is march 3rd btw, dont forget!!", ["my bday is march 3rd btw, dont forget!!"]),
        ("/remember blue, then green", ["blue, then green"]),
    ],
)
def test_a_request_to_remember_has_what_its_post_tells(text, told):
    request = read_request(text)

    assert request.forgetting is None
    assert [sentence.text for sentence in request.remembering.told] == told


@pytest.mark.parametrize(
    "text",
    [
        "I'll never forget that.",
        "How could I forget that?",
        "Did you forget that?",
        "Forget my troubles, pour me an ale.",
        "I always forget that.",
        "You always forget my name.",
        "Forget it, I'll walk.",
        "Forget about the guard, let's run.",
        "Forget-me-nots grow here.",
        "Don't forget to drink water.",
        "Do you remember my name?",
        "Remember me?",
        "Remember when we met.",
        "*tries to forget that*",
        "/forgetful",
        "",
    ],
)
def test_talk_of_remembering_and_forgetting_asks_nothing(text):
    assert read_request(text) is None
