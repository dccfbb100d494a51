"""An erasure that meets another request, or what a crash left."""

import pytest
from django.db import transaction

from adventures.models import Adventure
from adventures.saves import forks
from api.openai import views
from moderation.erasure import services
from personas.dialogue import chat_messages, reply_writer
from tests.game import in_thread
from tests.moderation.test_erasure import MARK, erase
from tests.moderation.word_search import find_in_tables
from turns.models import Conversation


@pytest.fixture
def erase_before(game, monkeypatch):
    """Have Ana erased by another request, just before a function next runs."""
    game.add_npc("marta")
    game.chat("marta", f"I buried the {MARK}.")

    def arrange(module, name):
        step = getattr(module, name)

        def erase_first(*args, **kwargs):
            monkeypatch.setattr(module, name, step)
            assert transaction.get_autocommit()
            assert in_thread(lambda: erase(game)).status_code == 204
            return step(*args, **kwargs)

        monkeypatch.setattr(module, name, erase_first)

    return arrange


def test_two_erasures_at_once_both_succeed(game, erase_before, monkeypatch):
    apply = services._apply_in_batches

    def erase_before_the_turns_go(change, ids):
        ids = list(ids)
        if getattr(change, "func", None) is services._delete_turns:
            monkeypatch.setattr(services, "_apply_in_batches", apply)
            assert in_thread(lambda: erase(game)).status_code == 204
        apply(change, ids)

    monkeypatch.setattr(services, "_apply_in_batches", erase_before_the_turns_go)

    assert erase(game).status_code == 204
    assert find_in_tables(MARK) == set()


def test_a_line_of_a_player_who_was_just_erased_is_refused(game, erase_before):
    erase_before(chat_messages, "submit_line")

    assert game.post("npcs/marta/chat", player_id="ana", text=MARK).status_code == 409
    assert find_in_tables(MARK) == set()


def test_so_is_one_from_an_openai_client(game, erase_before):
    erase_before(views, "sync_chat")
    body = {"model": f"marta@{game.id}", "user": "ana"}
    body["messages"] = [{"role": "user", "content": MARK}]

    assert game.caller.send("POST", "/v1/chat/completions", body).status_code == 409
    assert find_in_tables(MARK) == set()


def test_no_chat_is_opened_for_a_player_who_was_just_erased(game, erase_before):
    erase_before(chat_messages, "open_chat")

    assert game.post("npcs/marta/greet", player_id="ana").status_code == 409
    assert not Conversation.objects.filter(kind="private").exists()


def test_a_reply_whose_rows_were_just_erased_ends_as_interrupted(game, erase_before, monkeypatch):
    def prepare(stage, occasion, cues):
        in_thread(lambda: erase(game))
        occasion.conversation.refresh_from_db()

    monkeypatch.setattr(reply_writer, "prepare_line", prepare)

    assert "interrupted" in game.chat("marta", MARK)["warnings"][0]
    assert find_in_tables(MARK) == set()


def test_an_action_whose_player_is_erased_during_the_reply_answers_409(game):
    with game.while_writing("You dig.", mode="do", text="dig", player_id="ana") as pending:
        erase(game)

    assert pending.result().status_code == 409


@pytest.mark.parametrize("step", ["_copy_derived", "_copy_reports"])
def test_a_fork_that_is_being_made_is_given_up(game, erase_before, step):
    erase_before(forks, step)

    assert game.post("fork").status_code == 409
    assert find_in_tables(MARK) == set()
    assert Adventure.objects.count() == 1


def test_a_fork_that_a_crash_cut_off_goes_too(game, erase_before, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(forks, "_publish", lambda fork: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            game.fork()

    assert erase(game).status_code == 204
    assert find_in_tables(MARK) == set()


def test_the_names_that_they_gave_to_groups_go_and_others_stay(inn):
    left = inn.call("groups", player_id="ana", player_ids=["bob"], npcs=["marta"], name=MARK)
    inn.call(f"groups/{left['id']}/leave", player_id="ana")
    inn.call("groups", player_id="bob", player_ids=["ana"], npcs=["ode"], name="Darts")
    inn.chat("marta", "Hello.", group=f"{MARK}-camp")

    erase(inn)

    groups = inn.caller.ask("GET", inn.url + "groups?player_id=bob")["groups"]
    assert [group["name"] for group in groups] == ["Marta", "Darts"]
    assert find_in_tables(MARK) == set()
