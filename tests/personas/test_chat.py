import json

import pytest
from django.test import AsyncClient

from inference.interface import Failure, ModelError
from personas.dialogue.reply_parser import read_speech
from tests.scripted import Hold

DOWN = ModelError(Failure.UNAVAILABLE, "The model is down.")


@pytest.fixture
def game(game):
    game.add_npc("marta", archetype="wary innkeeper", tone="dry", description="Floury and broad.")
    return game


def test_plain_prose_is_a_valid_reply_and_the_profile_stands_apart(game):
    reply = game.chat("marta", "A room, please", reply="Two crowns, up front")

    assert reply["text"] == "Two crowns, up front"
    assert (reply["emote"], reply["action"], reply["target"]) == ("neutral", "none", None)
    assert not reply["degraded"]
    system = game.model.requests[-1].system
    assert all(trait in system for trait in ("wary innkeeper", "dry", "Floury and broad."))
    assert "A room" not in system


@pytest.mark.parametrize(
    "written",
    [
        "Marta: Take it. [emote: Wary] [action: GIVE] [target: key]",
        "[emote: wary] Take it. <action>give</action><target>key</target>",
        '```json\n{"text": "Take it.", "emote": "wary", "action": "give", "target": "key"}\n```',
    ],
)
async def test_tags_are_read_and_never_flash_by(game, written, monkeypatch):
    monkeypatch.setattr("turns.replies.live.BATCH_SECONDS", 0)
    game.model.queue(written)

    response = await AsyncClient().post(
        game.url + "npcs/marta/chat",
        {"text": "The key?", "player_id": "ana", "allowed_actions": ["give", "leave"]},
        "application/json",
        headers=game.caller.headers | {"Accept": "text/event-stream"},
    )

    frames = [frame async for frame in response.streaming_content if frame.startswith(b"event")]
    *chunks, done = (json.loads(frame.partition(b"data: ")[2]) for frame in frames)
    assert "".join(chunk["text"] for chunk in chunks) == done["text"] == "Take it."
    assert (done["emote"], done["action"], done["target"]) == ("wary", "give", "key")


def test_an_action_that_is_not_allowed_is_none(game):
    written = "Die! [action: attack] [target: Ana]"

    reply = game.chat("marta", "Hello", reply=written, allowed_actions=["wave"])

    assert (reply["text"], reply["action"], reply["target"]) == ("Die!", "none", None)


def test_the_situation_is_shown_once_and_never_remembered(game):
    game.chat("marta", "Hello", situation="A wyvern circles overhead.", max_tokens=40)
    assert "wyvern" in game.prompt
    assert game.model.requests[-1].max_tokens == 40

    game.chat("marta", "And now?")

    assert "wyvern" not in game.prompt


def test_a_failure_gives_a_holding_line_that_is_never_remembered(game):
    game.add_npc("marta", fallback_line="Hold on, the pie is burning.")

    reply = game.chat("marta", "I keep bees.", reply=DOWN, request_id="r1")

    assert (reply["degraded"], reply["text"]) == (True, "Hold on, the pie is burning.")
    assert [memory["text"] for memory in game.memories("marta")] == ["I keep bees."]
    again = game.chat("marta", "I keep bees.", reply="Bees!", request_id="r1")
    assert (again["degraded"], again["text"]) == (False, "Bees!")
    assert "pie" not in game.prompt


def test_a_timeout_degrades_and_ends_the_models_work(game):
    hold = Hold("Well")

    assert game.chat("marta", "Hello", reply=hold, timeout_ms=1500)["degraded"]
    assert hold.abandoned.wait(10)


def test_strict_answers_503(game):
    game.model.queue(DOWN)

    response = game.post("npcs/marta/chat", player_id="ana", text="Hello", strict=True)

    assert (response.status_code, response.json()["code"]) == (503, "unavailable")


def test_a_chat_has_its_own_undo_and_retry(game):
    game.do("knock")
    conversation = game.chat("marta", "I keep bees.", reply="Do you?")["conversation"]

    assert game.retry("Fancy that.", conversation=conversation)["speaker"] == "Marta"
    game.undo(conversation=conversation)

    assert not game.knows("marta", "bees")
    assert len(game.story) == 3


def test_players_never_see_each_others_words(game):
    game.chat("marta", "I keep bees.", player_id="ana")

    game.chat("marta", "Who keeps bees?", player_id="bo")

    assert "I keep" not in game.prompt


def test_what_is_said_in_a_group_follows_its_speaker_but_private_talk_never_enters(game):
    game.chat("marta", "My sister is Zinnia.", player_id="ana")
    game.chat("marta", "I collect astrolabes.", player_id="ana", group="guild")
    game.chat("marta", "I collect theodolites.", player_id="bo", group="guild")
    assert "astrolabes" in game.prompt
    assert "Zinnia" not in game.prompt

    game.chat("marta", "What do I collect?", player_id="ana")

    assert "astrolabes" in game.prompt
    assert "theodolites" not in game.prompt


def test_forgetting_takes_the_replies_that_echo_it(game):
    game.chat("marta", "I took the ledger.", reply="You did what?")
    game.chat("marta", "Nice weather.", reply="For ducks.")
    echo = game.chat("marta", "Any advice?", reply="Burn that ledger.")

    game.forget(game.memories("marta")[0])
    game.chat("marta", "Hello again.")

    assert "ledger" not in game.prompt
    assert "You did what" not in game.prompt
    assert "For ducks" in game.prompt
    turns = game.caller.list(f"{game.resource}turns/?conversation={echo['conversation']}")
    assert [turn["text"] for turn in turns if turn["echo"]] == [
        "You did what?",
        "Burn that ledger.",
    ]


def test_a_new_chat_opens_with_the_greeting_once(game):
    game.add_npc("marta", greeting="Wipe your boots.")

    game.call("npcs/marta/greet")
    conversation = game.call("npcs/marta/greet")["conversation"]

    turns = game.caller.list(f"{game.resource}turns/?conversation={conversation}")
    assert [turn["text"] for turn in turns] == ["Wipe your boots."]


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("links/marta/ode", {"relationship": "friend", "leak_chance": 1.5}, 400),
        ("links/marta/marta", {"relationship": "self", "leak_chance": 1}, 400),
        ("links/marta/nobody", {"relationship": "friend", "leak_chance": 1}, 404),
        ("npcs/narrator/persona", {"archetype": "x"}, 400),
        ("npcs/a b/persona", {"archetype": "x"}, 400),
        ("npcs/%00/persona", {"archetype": "x"}, 400),
        ("npcs/ode/persona", {"archetype": "x", "stubbornness": 7}, 400),
        ("npcs/ode/persona", {"archetype": "x", "name": "n" * 999}, 400),
    ],
)
def test_bad_authoring_is_refused(game, path, body, status):
    response = game.caller.send("PUT", f"/api/game/v1/worlds/{game.world}/{path}", body)

    assert response.status_code == status


def test_characters_are_closed_to_strangers(game, stranger):
    game.add_npc("ode")
    link = {"relationship": "friend", "leak_chance": 1}

    for method, path, body in [
        ("POST", f"{game.url}npcs/marta/chat", {"text": "Hello", "player_id": "ana"}),
        ("POST", f"{game.url}npcs/marta/greet", None),
        ("GET", f"{game.url}npcs/marta", None),
        ("PATCH", f"{game.url}npcs/marta", {"trust": 1}),
        ("PUT", f"/api/game/v1/worlds/{game.world}/links/marta/ode", link),
    ]:
        assert stranger.send(method, path, body).status_code == 404, path


@pytest.mark.parametrize("prose", ["{sighs} Well then.", "{{user}}, you came!"])
def test_prose_that_opens_with_a_brace_is_not_taken_for_json(prose):
    assert read_speech(prose, name="Marta").text == prose
