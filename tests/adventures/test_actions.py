import json
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.test import AsyncClient
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from inference.interface import Failure, ModelError
from tests.cluster.services import wait_until
from tests.game import PATIENCE_SECONDS, in_thread
from tests.scripted import CutOff
from turns.models import Attempt
from turns.tasks import sweep

OPENING = "You stand at the gate."


def test_an_action_gets_a_reply_and_both_are_saved(game):
    reply = game.do("knock", reply="The gate swings open.")

    assert (reply["speaker"], reply["text"]) == ("Narrator", "The gate swings open.")
    assert (reply["emote"], reply["action"]) == ("neutral", "none")
    assert [(turn["mode"], turn["text"]) for turn in game.turns] == [
        ("opening", OPENING),
        ("do", "knock"),
        ("reply", "The gate swings open."),
    ]


def test_the_action_is_stored_before_the_model_answers(game):
    with game.while_writing("The gate", mode="do", text="knock"):
        assert game.story == [OPENING, "knock"]
        assert game.status["writing"]["text"].startswith("The")


def test_continue_adds_only_a_reply(game):
    game.act("continue", reply="Night falls.")

    assert game.story == [OPENING, "Night falls."]


def test_a_reply_ends_at_a_whole_sentence_unless_output_is_raw(game):
    assert game.do("look", reply=CutOff("A crow calls. Then it"))["text"] == "A crow calls."

    game.configure(raw_output=True)

    assert game.do("look", reply=CutOff("A crow calls. Then it"))["text"].endswith("Then it")


def test_the_model_may_not_play_the_player(start_game):
    game = start_game(
        opening="Hello, ${What is your name?}.", answers={"What is your name?": "Ann"}
    )

    reply = game.do("wave", reply="Anna: Welcome.\nAnn: Thank you.\nThe door shuts.")

    assert reply["text"] == "Anna: Welcome."


def test_a_repeated_request_gives_the_same_turn(game):
    first = game.do("knock", request_id="r1")

    assert game.do("knock", request_id="r1") == first
    assert len(game.model.requests) == 1
    assert game.post("actions", mode="do", text="kick", request_id="r1").status_code == 409


def test_a_repeated_request_writes_a_failed_reply_again(game):
    game.model.queue(ModelError(Failure.CUT_SHORT, "The reply was cut short."))
    assert game.post("actions", mode="do", text="knock", request_id="r1").status_code == 502

    game.do("knock", request_id="r1", reply="It opens.")

    assert game.story == [OPENING, "knock", "It opens."]


def test_a_second_action_waits_its_turn(game):
    with game.while_writing("It opens.", mode="do", text="knock"):
        refused = game.post("actions", mode="do", text="kick")
        assert (refused.status_code, refused["Retry-After"]) == (409, "1")
        assert game.post("undo").status_code == 409

    assert game.story == [OPENING, "knock", "It opens."]


def test_a_reply_that_waited_knows_what_the_one_before_it_changed(game):
    moving = 'The floor gives way. <state>{"location":"the cellar"}</state>'
    with ThreadPoolExecutor(1) as pool:
        with game.while_writing(moving, mode="do", text="stamp", player_id="ana"):
            second = pool.submit(
                in_thread, lambda: game.act("say", "Where are we?", player_id="bo")
            )
            wait_until(lambda: "Where are we?" in game.story, PATIENCE_SECONDS)
        second.result()

    assert "Location: the cellar" in game.prompt


def test_a_reply_that_waited_leaves_out_a_card_deleted_meanwhile(game):
    card = game.add_card(["well"], "The well hides a skull.")
    with ThreadPoolExecutor(1) as pool:
        with game.while_writing("You wait.", mode="do", text="look at the well", player_id="ana"):
            second = pool.submit(in_thread, lambda: game.act("say", "The well?", player_id="bo"))
            wait_until(lambda: "The well?" in game.story, PATIENCE_SECONDS)
            game.caller.send("DELETE", f"/api/v1/cards/{card['id']}/")
        second.result()

    assert "skull" not in game.prompt


@pytest.mark.parametrize("failure", list(Failure))
def test_a_failure_is_told_and_never_becomes_story(game, failure):
    game.model.queue(ModelError(failure, f"Plain words about {failure}."))

    response = game.post("actions", mode="do", text="knock")

    assert response["Content-Type"] == "application/problem+json"
    assert response.json()["code"] == failure
    assert game.story == [OPENING, "knock"]
    assert game.status["failure"] == {"code": failure, "detail": f"Plain words about {failure}."}

    game.retry("It opens.")
    assert game.story == [OPENING, "knock", "It opens."]
    assert game.status["failure"] is None


@pytest.mark.parametrize(
    "refusal",
    [
        "I'm sorry, but I can't help with that.",
        "I cannot continue this story. Is there something else that you would like?",
        "I apologize, but I am unable to assist with this request.",
        "> You knock.\n\nNarrator: I'm sorry, but I can't help with that.",
    ],
)
def test_a_refusal_in_plain_words_never_becomes_story(game, refusal):
    game.model.queue(refusal)

    assert game.post("actions", mode="do", text="knock").json()["code"] == "refusal"
    assert game.story == [OPENING, "knock"]


@pytest.mark.parametrize(
    "reply",
    [
        "\"I'm sorry, but I can't help with that,\" says the guard.",
        "I can't help with that, says the guard.",
        "I can't continue. My legs give way.",
    ],
)
def test_a_refusal_within_the_story_is_story(game, reply):
    assert game.do("knock", reply=reply)["text"] == reply


def test_a_list_keeps_its_last_item_unless_the_reply_was_cut_off(game):
    found = "The door opens.\n\nYou find:\n- a rope\n- a lamp"

    assert game.do("search", reply=found)["text"] == found
    assert game.do("search", reply=CutOff(f"{found}\n- 3 co"))["text"] == found


def test_stop_keeps_whole_sentences_and_ends_the_models_work(game):
    with game.while_writing("The gate opens. Beyond it", mode="do", text="knock") as pending:
        game.call("stop")

        assert pending.result(PATIENCE_SECONDS).json()["text"] == "The gate opens."
        assert pending.hold.abandoned.is_set()


def test_stop_before_a_whole_sentence_stores_nothing(game):
    with game.while_writing("The gate", mode="do", text="knock") as pending:
        game.call("stop")

        assert pending.result(PATIENCE_SECONDS).json()["code"] == "stopped"
    assert game.story == [OPENING, "knock"]


def test_an_expired_lease_fails_the_reply_and_its_late_words_are_dropped(game):
    with game.while_writing("Too late.", mode="do", text="knock"):
        Attempt.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
        sweep()
        assert game.status["failure"]["code"] == "interrupted"
        game.retry("In time.")

    assert game.story == [OPENING, "knock", "In time."]


def test_deleting_an_adventure_interrupts_its_reply(game):
    with game.while_writing("Too late.", mode="do", text="knock") as pending:
        game.caller.ask("DELETE", game.resource)
        game.run_upkeep()

    assert pending.result().json()["code"] == "interrupted"


async def test_a_reply_streams_as_events(game):
    game.model.queue(CutOff("The gate opens. Beyond"))

    response = await AsyncClient().post(
        game.url + "actions",
        {"mode": "do", "text": "knock"},
        "application/json",
        headers=game.caller.headers | {"Accept": "text/event-stream"},
    )

    shown = ""
    async for frame in response.streaming_content:
        if frame.startswith(b"event"):
            name, data = (line.split(": ", 1)[1] for line in frame.decode().strip().split("\n"))
            shown = {"reset": "", "chunk": shown + json.loads(data).get("text", "")}.get(
                name, shown
            )
    assert name == "done"
    assert shown == json.loads(data)["text"] == "The gate opens."


def test_an_adventure_counts_its_tokens(game):
    game.do("knock")
    game.retry()

    usage = game.caller.ask("GET", game.resource)["usage"]

    assert usage == {"calls": 2, "input_tokens": 200, "output_tokens": 20, "cached_tokens": 0}


def test_listing_turns_takes_the_same_queries_however_long_the_story(game):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            assert game.turns
        return len(queries)

    game.do("knock")
    short = count_queries()
    for _ in range(10):
        game.do("knock")

    assert count_queries() == short
