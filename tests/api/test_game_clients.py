"""Where a game's tokens meet groups, link codes and erasure."""

import pytest

from accounts.throttling import get_local_limiter
from tests.adventures.sharing.test_sockets import call, connect, read_until
from tests.api.test_token_scopes import holding
from tests.game import PATIENCE_SECONDS
from tests.moderation.word_search import find_in_tables
from turns.models import Conversation, LinkCode


def mint(game, player_id):
    return holding(game, game.call("player-tokens", player_id=player_id)["token"])


@pytest.fixture
def ana(inn):
    return mint(inn, "ana")


@pytest.fixture
def group(inn):
    return inn.call("groups", npcs=["marta", "ode"], player_id="ana", player_ids=["bo"])


def read(game, conversation):
    turns = game.caller.list(f"{game.resource}turns/?conversation={conversation}")
    return [turn["text"] for turn in turns]


def test_a_players_token_plays_in_its_own_group_chats_only(inn, ana, group):
    route, cy = f"groups/{group['id']}", mint(inn, "cy")
    inn.model.queue("Aye.")

    assert ana.caller.ask("GET", inn.url + "groups") == {"groups": [group]}
    assert ana.call(f"{route}/lines", text="Marta, a drink.")["text"] == "Aye."
    assert ana.post(f"{route}/lines", text="Hi.", player_id="bo").status_code == 403
    assert ana.post("groups", npcs=["marta"]).status_code == 403
    assert cy.caller.send("GET", inn.url + route).status_code == 404
    assert cy.post(f"{route}/lines", text="Hi.").status_code == 404
    ana.call(f"{route}/leave")
    assert ana.caller.send("GET", inn.url + route).status_code == 404


async def test_a_players_socket_follows_them_into_and_out_of_a_group_chat(inn, ana):
    async with connect(ana) as socket:
        made = {"npcs": ["marta"], "player_id": "bo", "player_ids": ["ana"]}
        group = (await call(lambda: inn.call("groups", **made)))["id"]
        await read_until(socket, type="groups")
        await call(lambda: inn.chat("marta", "Hi.", player_id="bo", group=group, reply="Welcome."))
        assert "Welcome" in str(await read_until(socket, type="done"))

        await call(lambda: inn.call(f"groups/{group}/leave", player_id="ana"))
        await read_until(socket, type="groups")
        await call(lambda: inn.chat("marta", "So.", player_id="bo", group=group, reply="zzhidden."))
        own = await call(lambda: inn.chat("marta", "Hello."))

        assert "zzhidden" not in str(await read_until(socket, turn_id=own["turn_id"]))


@pytest.mark.parametrize("end", ["erased", "linked"])
def test_a_token_whose_player_is_gone_answers_401(inn, ana, end):
    if end == "erased":
        inn.caller.ask("DELETE", inn.url + "players/ana")
    else:
        ana.chat("marta", inn.call("link-codes")["code"])

    assert ana.post("npcs/marta/chat", text="Hi.", player_id="ana").status_code == 401
    assert ana.caller.send("GET", "/v1/models").status_code == 401
    assert mint(inn, "ana").chat("marta", "Hi.", reply="Hello.")["text"] == "Hello."


def test_a_request_id_in_a_group_chat_never_gives_another_characters_reply(inn, group):
    said = {"text": "Hello.", "player_id": "ana", "group": group["id"], "request_id": "1"}
    first = inn.call("npcs/marta/chat", **said)

    assert inn.call("npcs/marta/chat", **said)["turn_id"] == first["turn_id"]
    assert inn.post("npcs/ode/chat", **said).status_code == 409


def test_an_event_that_is_reported_to_each_character_of_a_group_chat_is_stored_once(inn, group):
    seen = {"group": group["id"], "events": [{"speaker": "Bell", "text": "Dong.", "ref": "1"}]}

    stored = [inn.call(f"npcs/{npc}/observe", **seen)["stored"] for npc in ("marta", "ode")]

    assert stored == [1, 0]
    assert [memory["text"] for memory in inn.memories("ode")] == ["Dong."]


def test_lines_that_nobody_answers_count_against_the_players_rate(inn, group, settings):
    settings.RATE_LIMITS, settings.PLAYER_CALLS_PER_MINUTE = True, 2
    get_local_limiter.cache_clear()
    inn.configure(initiative="off")

    sent = [inn.post(f"groups/{group['id']}/lines", text="So.", player_id="ana") for _ in range(3)]

    assert [each.status_code for each in sent] == [201, 201, 429]
    assert read(inn, group["conversation"]) == ["So.", "So."]


def test_greet_takes_its_player_from_the_body_as_from_the_query(inn):
    theirs = inn.call("npcs/marta/greet?player_id=ana")

    assert inn.call("npcs/marta/greet", player_id="ana") == theirs != inn.call("npcs/marta/greet")
    assert list(inn.post("npcs/marta/greet", player="ana").json()["errors"]) == ["player"]


def test_a_game_stops_a_private_reply_by_its_conversation_alone(inn):
    with inn.while_writing("One. Tw", "npcs/marta/chat", text="Count.", player_id="ana") as pending:
        inn.call("stop", conversation=Conversation.objects.get(kind="private").pk)
        assert pending.result(PATIENCE_SECONDS).json()["text"] == "One."


def test_a_code_in_a_group_chat_or_an_edit_is_refused_and_spent(inn, group):
    turn = inn.do("wait")["turn_id"]
    doors = [
        (inn.url + f"groups/{group['id']}/lines", "POST", {"player_id": "ana"}),
        (inn.url + "npcs/marta/chat", "POST", {"player_id": "ana", "group": group["id"]}),
        (f"{inn.resource}turns/{turn}/", "PATCH", {}),
    ]
    for path, method, body in doors:
        code = inn.call("link-codes")["code"]

        refusal = inn.caller.send(method, path, body | {"text": f"It is {code}."})

        assert list(refusal.json()["errors"]) == ["text"]
        assert not LinkCode.objects.exists()
        assert find_in_tables(code) == set()


def test_erasing_a_player_clears_a_group_chat_of_them_and_leaves_it_playable(inn, group):
    lines = f"groups/{group['id']}/lines"
    inn.chat("marta", "I keep bees.", player_id="bo", group=group["id"], reply="Sweet.")
    inn.chat("marta", "I buried the zorblatt.", group=group["id"], reply="A zorblatt?")
    inn.chat(
        "ode", "And you?", player_id="bo", group=group["id"], reply="Hm. The zorblatt is hers."
    )
    inn.call(lines, text="zorblatt, zorblatt.", player_id="ana")
    inn.run_upkeep()

    inn.caller.ask("DELETE", inn.url + "players/ana")
    inn.run_upkeep()

    assert find_in_tables("zorblatt") == set()
    assert read(inn, group["conversation"]) == ["I keep bees.", "Sweet.", "And you?", "Hm."]
    assert inn.post(lines, text="Hi.", player_id="ana").status_code == 404
    inn.chat("ode", "What do I keep?", player_id="bo", group=group["id"])
    assert "I keep bees." in inn.prompt
    inn.undo(conversation=group["conversation"])
    inn.undo(conversation=group["conversation"])
    assert read(inn, group["conversation"])[:2] == ["I keep bees.", "Sweet."]
