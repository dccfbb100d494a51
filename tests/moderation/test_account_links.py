from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.throttling import Throttle
from adventures.models import Guest
from memory.models import Memory, Note, Summary
from moderation.identity import account_links, link_codes
from tests.exchange.test_archives import export_game, move
from tests.game import Caller
from tests.moderation.word_search import find_in_tables
from turns import players
from turns.models import Alias, Conversation, Job, LinkCode, Player, Turn


@pytest.fixture
def game(game):
    game.add_npc("marta")
    return game


def get_code(game, caller=None):
    return (caller or game.caller).ask("POST", game.url + "link-codes")["code"]


def send(game, text, player_id="ana", **more):
    return game.post("npcs/marta/chat", text=text, player_id=player_id, **more)


def list_links(game):
    return [link["player_id"] for link in game.caller.ask("GET", game.url + "links")["links"]]


def read_trust(game, query=""):
    return game.caller.ask("GET", f"{game.url}npcs/marta{query}")["trust"]


def test_a_code_makes_two_histories_one(game, embedder):
    game.add_npc("bram", place="the bakery", greeting="Fresh bread!")
    game.link("marta", "bram")
    game.chat("marta", "Remember this: my sister is Ilse.", player_id=None, request_id="1")
    game.chat("marta", "Remember this: I stole the ledger.", request_id="1")
    chat = game.chat("marta", "Thank you, dear friend! I sank the barge.", player_id=None)
    game.retry("Another answer.", conversation=chat["conversation"])
    undone = game.chat("marta", "I never said this.")
    game.undo(conversation=undone["conversation"])
    game.chat("marta", "Good night.", player_id=None)
    game.chat("marta", "Thank you, you are so kind! My horse is called Pell.", group="guild")
    events = [{"speaker": "ana", "text": "Hm.", "ref": str(n)} for n in range(14)]
    game.call("npcs/marta/observe", events=events, player_id="ana")
    for player_id in ("ana", None):
        game.whisper("marta", f"I hid a key for {player_id}.", player_id=player_id)
        game.call("npcs/bram/greet" + (f"?player_id={player_id}" if player_id else ""))
    game.chat("marta", "I keep bees.", player_id="bob")
    game.run_upkeep()
    trusts = read_trust(game), read_trust(game, "?player_id=ana")
    code, calls = get_code(game), len(game.model.requests)

    reply = game.chat("marta", f"here is my code, {code.lower()}, thanks")

    assert (reply["text"], reply["conversation"]) == (account_links.LINKED, chat["conversation"])
    assert len(game.model.requests) == calls
    assert find_in_tables(code[-9:]) == set()
    assert list_links(game) == ["ana"]
    assert read_trust(game) == read_trust(game, "?player_id=ana") == pytest.approx(sum(trusts))
    account = Player.objects.get(user=game.caller.user)
    assert [group.external_id for group in account.groups.all()] == ["guild"]
    assert Note.objects.filter(player=account, asked=True, kind="").count() == 2
    for conversation in Conversation.objects.all():
        path = list(conversation.turns.filter(active=True).order_by("depth"))
        assert [turn.parent_id for turn in path] == [None, *(turn.pk for turn in path[:-1])]
        assert [turn.depth for turn in path] == list(range(len(path)))
        assert conversation.head == path[-1]

    game.run_upkeep()
    assert not Job.objects.filter(failures__gt=0).exists()
    for player_id in (None, "ana"):
        reply = game.chat("marta", "What of my horse and the key?", player_id=player_id)
        for word in ("Ilse", "ledger", "barge", "Pell", "key for ana", "key for None"):
            assert word in game.prompt
        assert "never said" not in game.prompt
        assert "bees" not in game.prompt
    assert Summary.objects.filter(provenance__forgotten=False, text__contains="Ilse").exists()
    assert game.call("npcs/marta/observe", events=events, player_id="ana") == {"stored": 0}
    game.call("npcs/marta/observe", events=[{"speaker": "Ana", "text": "Bye."}], player_id="ana")
    assert Memory.objects.get(text="Bye.").player == account
    fork = game.fork()
    fork.chat("marta", "Hello again.")
    assert "Ilse" in fork.prompt
    assert move(game, export_game(game)).knows("marta", "ledger")


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_several_ids_link_to_a_guest_and_each_code_works_once(game):
    guest = Caller()
    Guest.objects.create(adventure_id=game.id, user=guest.user)
    code = get_code(game, guest)

    assert send(game, code).status_code == 200
    assert send(game, code, "eve").status_code == 400
    streamed = game.caller.send(
        "POST",
        game.url + "npcs/marta/chat",
        {"text": get_code(game, guest), "player_id": "steam/7"},
        Accept="text/event-stream",
    )
    assert b"event: done" in b"".join(streamed)
    assert send(game, get_code(game)).status_code == 409

    assert guest.ask("GET", game.url + "links")["links"] == [
        {"player_id": "ana"},
        {"player_id": "steam/7"},
    ]
    assert list_links(game) == []
    assert Alias.objects.filter(adventure=game.fork().id).count() == 0
    assert game.caller.send("DELETE", game.url + "links/ana").status_code == 404


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("npcs/marta/chat", lambda code: {"text": code, "player_id": "ana", "group": "guild"}),
        ("npcs/marta/chat", lambda code: {"text": "Hi.", "player_id": "ana", "situation": code}),
        ("npcs/marta/observe", lambda code: {"events": [{"speaker": "ana", "text": code}]}),
        ("actions", lambda code: {"mode": "say", "text": f"It is {code}."}),
        ("actions", lambda code: {"mode": "whisper", "to": "marta", "text": code}),
    ],
)
def test_a_code_that_others_could_read_is_refused_and_spent(game, route, body):
    code = get_code(game)

    assert game.post(route, **body(code)).status_code == 400

    assert send(game, code).status_code == 400
    assert find_in_tables(code) == set()
    assert not game.model.requests


def test_a_code_works_only_in_its_time_and_its_adventure(game):
    code = get_code(game)
    assert send(game.fork(), code).status_code == 400
    assert send(game, code, None).status_code == 400
    LinkCode.objects.update(expires_at=timezone.now() - timedelta(seconds=1))

    assert send(game, code).status_code == 400
    assert not Turn.objects.filter(mode="say").exists()


def test_guessing_is_throttled_under_one_id_or_many(game, monkeypatch):
    monkeypatch.setattr(
        account_links, "GUESSES_IN_AN_ADVENTURE", Throttle("link-adventure", "7/hour")
    )

    as_one = [send(game, "HSY-0000-0000").status_code for _ in range(6)]
    as_many = [send(game, "HSY-0000-0000", f"eve{n}") for n in range(3)]

    assert as_one == [400] * 5 + [429]
    assert [each.status_code for each in as_many] == [400, 400, 429]
    assert int(as_many[-1]["Retry-After"]) > 0


def test_a_link_waits_for_the_reply_that_is_being_written(game):
    code = get_code(game)
    with game.while_writing("Well.", "npcs/marta/chat", text="Hello.", player_id="ana") as pending:
        assert send(game, code).status_code == 409
    assert not pending.result().json()["degraded"]

    assert send(game, code).status_code == 200


def test_an_unlinked_id_is_a_stranger_and_its_tokens_end(game):
    game.chat("marta", "I stole the ledger.", player_id="a/na")
    send(game, get_code(game), "a/na")
    send(game, get_code(game), "other")
    token = {"Authorization": f"Bearer {game.call('player-tokens', player_id='a/na')['token']}"}
    look = ("GET", f"{game.url}npcs/marta?player_id=a/na")
    assert game.caller.send(*look, **token).status_code == 200
    assert game.caller.send("POST", game.url + "link-codes", **token).status_code == 403

    assert "stays with your account" in game.caller.ask("DELETE", game.url + "links/a/na")["detail"]

    assert list_links(game) == ["other"]
    assert game.caller.send(*look, **token).status_code == 401
    game.chat("marta", "Who am I?", player_id="a/na")
    assert "ledger" not in game.prompt
    game.chat("marta", "Who am I?", player_id=None)
    assert "ledger" in game.prompt


def test_erasing_a_linked_id_erases_the_whole_person(game):
    game.chat("marta", "I buried the zorblax.", player_id=None)
    game.chat("marta", "I sold the zorblax.", player_id="yxtrel")
    send(game, get_code(game), "yxtrel")

    game.caller.ask("DELETE", game.url + "players/yxtrel")

    assert find_in_tables("zorblax") | find_in_tables("yxtrel") == set()
    assert game.chat("marta", "Hello.", player_id=None)["turn_id"]


def test_a_code_links_through_the_openai_route_and_stays_out_of_later_histories(game):
    [model] = game.caller.ask("GET", "/v1/models")["data"]
    code = get_code(game)

    def complete(*texts):
        messages = [{"role": "user", "content": text} for text in texts]
        body = {"model": model["id"], "user": "ana", "messages": messages}
        return game.caller.ask("POST", "/v1/chat/completions", body)["choices"][0]["message"]

    assert complete(code)["content"] == account_links.LINKED
    assert complete(code, "Hello.")["content"] == game.model.default
    assert list_links(game) == ["ana"]
    assert find_in_tables(code) == set()


def test_finding_a_player_is_one_query_linked_or_not(game):
    send(game, get_code(game))
    game.chat("marta", "Hello.", player_id="bob")
    adventure_id = Player.objects.first().adventure_id

    with CaptureQueriesContext(connection) as queries:
        found = [players.get_player(adventure_id, user_id=0, external_id=i) for i in ("ana", "bob")]

    assert [player.user_id for player in found] == [game.caller.user.pk, None]
    assert len(queries) == 2


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("my code: hsy-7kq4-m9xd!", ["7KQ4M9XD"]),
        ("HSY 7KQ4 M9XD", ["7KQ4M9XD"]),
        ("コードはＨＳＹ７ＫＱ４Ｍ９ＸＤです", ["7KQ4M9XD"]),
        ("hsy–oil4–m9xd", ["0114M9XD"]),
        ("HSY-7KQ-M9XD", ["7KQM9XD"]),
        ("A well-worn link-back-home, and a fishy-4444-5555.", []),
    ],
)
def test_a_code_is_known_by_its_shape(text, found):
    assert link_codes.find_codes(text) == found


def test_a_code_pasted_into_anything_that_is_saved_is_refused_and_spent(game):
    card = game.add_card(["oar"], "An oar.")["id"]
    browser = Client()
    browser.force_login(game.caller.user)
    api = game.caller.send
    pastes = [
        lambda code: api("PATCH", game.url + "state", {"inventory": {code: 1}}),
        lambda code: api("PATCH", f"/api/v1/cards/{card}/", {"keys": ["oar", code]}),
        lambda code: api("POST", "/api/v1/memories/", {"text": code}),
        lambda code: api("PATCH", game.resource, {"authors_note": code}),
        lambda code: api("PATCH", game.url + "npcs/marta", {"place": code}),
        lambda code: game.post("fork", name=code),
        lambda code: browser.post("/profiles/", {"name": "Ana", "description": code}),
    ]
    for paste in pastes:
        code = get_code(game)
        response = paste(code)
        assert (response.status_code, b"link code" in response.content) == (400, True)
        assert not LinkCode.objects.exists()
