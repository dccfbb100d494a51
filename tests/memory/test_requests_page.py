"""What a turn shows of remembering and forgetting, and its buttons, through the API."""

import pytest

from tests.adventures.sharing.friends import bring_in
from tests.memory.notebooks import Keeper


def locate(game, words):
    turn = next(turn for turn in game.turns if words in turn["text"])
    return f"{game.resource}turns/{turn['id']}/"


def press(game, words, button, **body):
    return game.caller.ask("POST", f"{locate(game, words)}{button}/", body)["notes"]


def list_texts(notes):
    return [note["text"] for note in notes]


def test_a_forgetting_shows_under_its_turn_and_can_be_taken_back_for_good(inn):
    inn.act("say", "I took the ledger.")
    inn.act("say", "Forget that.")
    assert inn.turns[-2]["notes"] == [
        {
            "kind": "forgot",
            "request": "forget",
            "text": "Marta and Ode forgot: “I took the ledger.”",
        }
    ]

    assert press(inn, "Forget that", "take-back", request="forget") == []
    inn.undo()
    inn.redo()

    assert all(inn.knows(npc, word) for npc in ("marta", "ode") for word in ("ledger", "Forget"))


def test_taking_back_restores_a_post_that_was_cut(inn):
    inn.whisper("marta", "I took the ledger.")
    inn.whisper("marta", "Forget what I said about the ledger. I love quinces.")

    press(inn, "quinces", "take-back", request="forget")

    assert inn.knows("marta", "about the ledger. I love quinces.")


def test_taking_back_never_revives_what_was_since_forgotten_by_hand(inn):
    inn.whisper("marta", "I took the ledger.")
    memory = Keeper(inn, "marta").find_memory("ledger")
    inn.whisper("marta", "Forget that.")
    inn.caller.ask("POST", f"/api/v1/memories/{memory['id']}/restore/")
    inn.forget(memory)

    press(inn, "Forget that", "take-back", request="forget")

    assert not inn.knows("marta", "ledger")


def test_the_forget_button_takes_exactly_that_turn(inn):
    inn.act("say", "Hm, a ledger.")
    inn.act("say", "I love quinces.")

    press(inn, "ledger", "forget")
    notes = press(inn, "ledger", "forget")

    assert list_texts(notes) == ["Marta and Ode forgot what this told."]
    assert [inn.knows("ode", word) for word in ("ledger", "quinces")] == [False, True]
    assert not inn.fork().knows("ode", "ledger")
    assert inn.caller.send("POST", f"{locate(inn, 'ledger')}remember/").status_code == 409

    press(inn, "ledger", "take-back", request="forget")
    assert inn.knows("ode", "ledger")


def test_the_remember_button_files_the_turn_once_until_it_is_taken_back(inn):
    marta = Keeper(inn, "marta")
    inn.act("say", "Well. I love quinces.")

    press(inn, "quinces", "remember")
    notes = press(inn, "quinces", "remember")
    inn.run_upkeep()

    assert list_texts(notes) == ["Marta and Ode will remember: “I love quinces.”"]
    assert len(marta.read("long_term", player_id=None)) == 1

    assert press(inn, "quinces", "take-back", request="remember") == []
    assert marta.read("long_term", player_id=None) == []


def test_with_no_character_there_the_narrator_obeys_commands_and_buttons(game):
    game.do("hide the ledger")
    game.do("/forget ledger")
    game.do("/remember the heron is mine")

    assert not game.knows(None, "ledger")
    assert [memory["text"] for memory in game.memories(pinned="true")] == ["the heron is mine"]

    press(game, "heron", "take-back", request="remember")
    assert game.memories(pinned="true") == []


@pytest.mark.parametrize("button", ["remember", "forget", "take-back"])
def test_a_guest_sees_no_words_of_a_secret_and_presses_only_their_own(inn, stranger, button):
    inn.whisper("marta", "I took the ledger.")
    inn.act("say", "Forget that.", to="marta")
    assert "ledger" in inn.turns[-2]["notes"][0]["text"]
    path, body = f"{locate(inn, 'Forget that')}{button}/", {"request": "forget"}
    assert stranger.send("POST", path, body).status_code == 404

    guest = bring_in(inn, "Gil")

    assert list_texts(guest.turns[-2]["notes"]) == ["Marta forgot something."]
    assert guest.caller.send("POST", path, body).status_code == 403
