"""What is kept of the text that a model wrote, for the narrator and for a character."""

import pytest

from personas.models import Breach
from tests.scripted import CutOff, Hold


@pytest.fixture
def game(game):
    game.add_npc("marc", name="Marc", never_say=["stole"])
    game.add_npc("venus", name="Venus")
    game.add_npc("ilse", name="Sergeant Ilse")
    return game


@pytest.fixture
def shown(monkeypatch):
    texts = []
    monkeypatch.setattr("turns.replies.live.LiveReply.show", lambda _, text: texts.append(text))
    return texts


@pytest.mark.parametrize("label", ["Venus:", "Ilse (to Marc):", "Narrator:"])
def test_a_character_never_speaks_for_another(game, shown, label):
    written = Hold(f"Marc (to ana): I saw nothing\n{label} I stole the ledger.")

    assert game.chat("marc", "Well?", reply=written)["text"] == "I saw nothing"

    assert all("I saw nothing".startswith(text) for text in shown)
    assert not written.reached.is_set()
    assert not game.knows("marc", "ledger")


def test_a_reply_that_is_all_someone_else_s_is_written_once_more(game):
    game.model.queue("Venus: I have the ledger.")

    assert game.chat("marc", "Well?", reply="I saw nothing.")["text"] == "I saw nothing."

    assert [(each.rule, each.evidence) for each in Breach.objects.all()] == [("other", "Venus:")]


def test_the_narrator_hands_over_where_it_starts_a_character_s_line(game, shown):
    game.model.queue("The door opens.\nIlse: I stole the ledger.", "Evening.")

    reply = game.do("wait")

    assert (reply["speaker"], game.story[-2:]) == ("Sergeant Ilse", ["The door opens.", "Evening."])
    assert not any("Ilse" in text for text in shown)
    assert "ledger" not in game.prompt


def test_narration_that_is_all_a_character_s_line_only_hands_over(game):
    game.model.queue("Venus: I stole the ledger.", "Evening.")

    reply = game.do("wait")

    assert (reply["speaker"], reply["text"], reply["before"]) == ("Venus", "Evening.", [])


def test_someone_who_is_elsewhere_is_cut_and_not_handed_over_to(game):
    game.caller.ask("PATCH", f"{game.url}npcs/venus", {"place": "The crypt"})

    reply = game.do("wait", reply="The door opens.\nVenus: I stole the ledger.")

    assert (reply["speaker"], reply["text"]) == ("Narrator", "The door opens.")


@pytest.mark.parametrize(
    "ending",
    [
        "The tide comes in\nthe tide goes out",
        "Mood: uneasy\nTime: dusk",
        "And then, behind you—",
        "```\nKEEP OUT\n```",
    ],
)
def test_only_a_reply_that_was_cut_off_is_trimmed(game, ending):
    text = f"The door opens.\n\n{ending}"

    assert game.do("wait", reply=text)["text"] == text
    assert game.chat("marc", "Well?", reply=text)["text"] == text
    assert game.do("wait", reply=CutOff(text))["text"] == "The door opens."
