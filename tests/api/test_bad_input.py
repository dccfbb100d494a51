import json

import pytest
from django.test import Client

from api import parsers


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"mode": "do"}, "text"),
        ({"mode": "say", "text": " \n\u200b"}, "text"),
        ({"mode": "do", "text": "\0"}, "text"),
        ({"mode": "do", "text": "x" * 20_001}, "20,000"),
        ({"mode": "do", "text": 5}, "text"),
        ({"mode": "dance", "text": "x"}, "mode"),
        ({"mode": "do", "text": "x", "txet": "y"}, "txet"),
        ({"mode": "do", "text": "x", "player_id": "p" * 999}, "player_id"),
        (b'{"mode": "do", ', "JSON"),
        (b"\xff\xfe\xfd", "JSON"),
        (b"[" * 100_000, "JSON"),
        (b"[]", "object"),
        (b"", "body"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_action_is_refused_by_name(game, body, named):
    response = game.caller.send("POST", game.url + "actions", body)

    assert response.status_code == 400
    assert response["Content-Type"] == "application/problem+json"
    assert named in response.json()["detail"]
    assert len(game.turns) == 1


def test_a_player_in_the_query_is_used_or_refused_but_never_ignored(game):
    game.add_npc("marta")
    secret = {"events": [{"speaker": "Ana", "text": "I stole the ledger."}]}

    observed = game.post("npcs/marta/observe?player_id=ana", **secret)
    game.call("actions?player_id=ana", mode="say", text="Good evening.")

    assert (observed.status_code, list(observed.json()["errors"])) == (400, ["player_id"])
    assert not game.knows("marta", "ledger")
    assert game.turns[1]["speaker"] == "ana"


def test_what_a_database_cannot_hold_is_cleaned(game):
    game.do("kn\0ock \ud800now", request_id="\0", reply="It\0 opens.")

    assert game.story[1:] == ["knock now", "It opens."]


@pytest.mark.parametrize(
    ("method", "path", "body", "named"),
    [
        ("POST", "/api/v1/worlds/", {"slug": "a b", "name": "x"}, "slug"),
        (
            "POST",
            "/api/v1/worlds/",
            {"slug": "a", "name": "x", "authors_note": "x" * 20_001},
            "note",
        ),
        ("POST", "/api/v1/worlds/", b"{", "JSON"),
        ("POST", "/api/v1/cards/", {"text": "x"}, "world"),
        ("POST", "/api/v1/cards/", {"text": "x", "keys": [["x"]]}, "keys"),
        ("POST", "/api/v1/cards/", {"text": "x", "adventure": "nonsense"}, "adventure"),
        ("POST", "/api/v1/adventures/", {}, "world"),
        ("GET", "/api/v1/cards/?world=%00", None, "world"),
        ("GET", "/api/v1/adventures/?cursor=cD14", None, "cursor"),
        ("PATCH", "", {"context_tokens": 999}, "context_tokens"),
        ("PATCH", "", {"layout": "wide"}, "layout"),
        ("PATCH", "", {"candidates": 4}, "candidates"),
        ("PATCH", "", {"contxt_tokens": 2000}, "contxt_tokens"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_resource_is_refused_by_name(game, method, path, body, named):
    response = game.caller.send(method, path or game.resource, body)

    assert response.status_code == 400
    assert response["Content-Type"] == "application/problem+json"
    assert named in response.json()["detail"]


@pytest.mark.parametrize("turn_id", [0, -1, 10**30])
def test_a_fork_needs_a_turn_of_the_story(game, turn_id):
    assert game.post("fork", turn_id=turn_id).status_code == 400


def test_routes_with_only_optional_fields_need_no_body(game):
    game.do("knock")

    for route in ("retry", "undo", "redo", "fork"):
        assert game.caller.send("POST", game.url + route).status_code == 200


def test_a_wrong_method_is_a_problem_too(game):
    response = game.caller.send("GET", game.url + "actions")

    assert (response.status_code, response["Content-Type"]) == (405, "application/problem+json")


@pytest.mark.parametrize("header", [None, "Bearer nonsense", "Bearer", "Basic eDp5"])
def test_a_bad_token_answers_401(game, header):
    client = Client(enforce_csrf_checks=True, headers={"Authorization": header} if header else {})

    for response in (client.get(game.resource), client.post(game.url + "undo")):
        assert (response.status_code, response["Content-Type"]) == (401, "application/problem+json")


def test_a_player_id_in_the_query_is_cleaned_like_one_in_a_body(game):
    assert game.caller.ask("GET", game.url + "state?player_id=a%00na")["name"] == "ana"
    assert game.caller.send("GET", game.url + "state?player_id=%00").status_code == 400


def test_an_adventures_name_stays_on_one_line(game):
    assert game.configure(name="The\nlong  road")["name"] == "The long road"


@pytest.mark.parametrize(
    "fields",
    [{f"f{n}": 1 for n in range(5_000)}, {"f" * 100_000: 1}, {"layout": "f" * 100_000}],
    ids=["many", "long name", "long value"],
)
def test_a_refusal_is_short_whatever_was_sent(game, fields):
    action = game.post("actions", mode="do", text="knock", **fields)

    for response in (action, game.caller.send("PATCH", game.resource, fields)):
        assert response.status_code == 400
        assert len(response.content) < 5_000


def test_too_many_values_are_refused_unparsed_and_commas_in_a_text_are_none(game, monkeypatch):
    monkeypatch.setattr(parsers, "VALUES_LIMIT", 50)

    refused = game.caller.send("POST", game.url + "actions", b'{"text": [' + b"1," * 50)

    assert (refused.status_code, "limit of 50" in refused.json()["detail"]) == (400, True)
    assert game.do('say \\"no", ' * 100)["text"]


def test_extras_too_deep_to_import_again_are_refused_on_saving(game):
    card = {"world": game.world, "text": "x", "extras": json.loads('{"a":' * 70 + "1" + "}" * 70)}

    response = game.caller.send("POST", "/api/v1/cards/", card)

    assert (response.status_code, list(response.json()["errors"])) == (400, ["extras"])


def test_a_long_run_of_bad_items_costs_one_error(game):
    for method, path, body in [
        ("POST", "/api/v1/cards/", {"world": game.world, "text": "x", "keys": [None] * 300}),
        ("PATCH", game.url + "state", {"stats": {f"s{n}": "x" for n in range(300)}}),
    ]:
        assert len(game.caller.send(method, path, body).json()["errors"]) == 1
