import pytest

from tests.memory.notebooks import meet


@pytest.fixture
def mara(game):
    return meet(game)


def test_a_denial_supersedes_only_what_it_denies(mara):
    mara.tell_and_sort(
        "I live in Dunmore.",
        "I work as a baker.",
        "I don't live in Kell.",
        "I'm not a spy.",
        "I'm no longer a baker.",
    )

    assert mara.read("to_sort") == [
        "They live in Dunmore.",
        "They don't live in Kell.",
        "They are not a spy.",
        "They are no longer a baker.",
    ]


def test_a_word_that_was_not_meant_is_replaced_until_that_is_undone(game, mara):
    mara.tell("My name is Ana.", "I'm allergic to nuts.", "No wait, not nuts, shellfish.")
    chat = mara.tell("Sorry, I meant ale, not wine.", "Sorry, I meant Anna, not Ana.")
    game.run_upkeep()
    assert mara.read("to_sort") == ["They are allergic to shellfish.", "Their name is Anna."]

    game.undo(conversation=chat["conversation"])

    assert mara.read("to_sort") == ["Their name is Ana.", "They are allergic to shellfish."]


def test_one_of_several_facts_that_were_asked_for_can_be_corrected(mara):
    mara.tell_and_sort("Remember that my name is Ana and I'm a baker.", "Actually my name is Bea.")

    assert mara.read("long_term") == ["Asked you to remember: They are a baker."]
    assert mara.read("to_sort") == ["Their name is Bea."]
