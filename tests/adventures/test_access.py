from io import StringIO
from uuid import uuid4

import pytest
from channels.routing import URLRouter
from channels.testing import WebsocketCommunicator
from django.contrib.auth.models import AnonymousUser
from django.core.management import call_command
from django.test import AsyncClient, Client

from adventures.models import Card, World
from tests.game import PATIENCE_SECONDS
from web.consumers import websocket_urlpatterns


def test_a_strangers_adventure_looks_like_a_missing_one(game, stranger):
    turn = game.do("knock")["turn_id"]
    requests = [
        ("GET", game.resource, None),
        ("PATCH", game.resource, {"name": "Mine"}),
        ("DELETE", game.resource, None),
        ("GET", f"{game.resource}conversation/", None),
        ("GET", f"{game.resource}turns/", None),
        ("GET", f"{game.resource}turns/{turn}/context/", None),
        ("PATCH", f"{game.resource}turns/{turn}/", {"text": "Mine."}),
        ("DELETE", f"{game.resource}turns/{turn}/", None),
        ("GET", f"/api/v1/cards/?adventure={game.id}", None),
        ("POST", f"{game.url}actions", {"mode": "continue"}),
        ("POST", f"{game.url}choose", {"turn_id": turn}),
        *(("POST", game.url + route, {}) for route in ("undo", "redo", "retry", "stop", "fork")),
    ]

    for method, path, body in requests:
        refused = stranger.send(method, path, body)
        missing = stranger.send(method, path.replace(game.id, str(uuid4())), body)
        assert (refused.status_code, refused.json()) == (404, missing.json()), path


def test_a_strangers_world_and_cards_are_out_of_reach(game, stranger):
    card = game.add_card(["gate"], "Secret.")

    assert stranger.list("/api/v1/worlds/") == stranger.list("/api/v1/cards/") == []
    for method, path, body in [
        ("GET", f"/api/v1/worlds/{game.world}/", None),
        ("PATCH", f"/api/v1/cards/{card['id']}/", {"text": "Mine."}),
        ("POST", "/api/v1/cards/", {"world": game.world, "text": "Mine."}),
        ("POST", "/api/v1/cards/", {"adventure": game.id, "text": "Mine."}),
        ("POST", "/api/v1/adventures/", {"world": game.world}),
    ]:
        assert stranger.send(method, path, body).status_code == 404, path


def test_a_published_world_can_be_played_but_not_changed(start_game, stranger):
    world = start_game(visibility="published").world

    assert stranger.ask("POST", "/api/v1/adventures/", {"world": world})["id"]
    assert stranger.send("PATCH", f"/api/v1/worlds/{world}/", {"name": "Mine"}).status_code == 404


def test_a_session_needs_its_csrf_token(game):
    client = Client(enforce_csrf_checks=True)
    client.force_login(game.caller.user)

    assert client.post(game.url + "fork").status_code == 403
    assert client.delete(game.resource).status_code == 403


def test_the_admin_shows_a_creator_only_their_own(game, stranger, client):
    card = game.add_card(["gate"], "Secret.")
    client.force_login(stranger.user)

    assert b"Secret" not in client.get("/admin/adventures/card/").content
    assert client.get(f"/admin/adventures/card/{card['id']}/change/").status_code == 302

    client.post("/admin/adventures/world/add/", {"name": "Mine", "slug": "mine"})
    form = {"text": "x", "keys": "one, two\r\n\r\nthree", "secondary_logic": "any", "priority": 0}
    client.post("/admin/adventures/card/add/", form | {"world": World.objects.get(slug="mine").pk})

    assert Card.objects.get(world__owner=stranger.user).keys == ["one", "two", "three"]


@pytest.mark.parametrize("path", ["/api/v1/", "/api/game/v1/"])
def test_both_apis_describe_themselves(db, client, path):
    assert client.get(f"{path}openapi.json").json()["paths"]
    assert b"https://" not in client.get(f"{path}docs").content


def test_the_resources_document_is_built_without_a_warning(db):
    call_command("spectacular", "--fail-on-warn", stdout=StringIO())


async def open_socket(game, user):
    socket = WebsocketCommunicator(URLRouter(websocket_urlpatterns), f"/ws/adventures/{game.id}/")
    socket.scope["user"] = user
    await socket.connect(PATIENCE_SECONDS)
    return socket


async def test_the_socket_streams_to_its_player(game):
    socket = await open_socket(game, game.caller.user)
    headers = game.caller.headers | {"Prefer": "respond-async"}

    response = await AsyncClient().post(
        game.url + "actions", {"mode": "continue"}, "application/json", headers=headers
    )

    assert response.status_code == 202
    shown = ""
    while (event := await socket.receive_json_from(PATIENCE_SECONDS))["type"] != "done":
        shown += event.get("text", "")
    assert shown == "The story goes on."
    await socket.disconnect()


async def test_the_socket_turns_strangers_away(game, stranger):
    for user in (stranger.user, AnonymousUser()):
        socket = await open_socket(game, user)

        assert (await socket.receive_output(PATIENCE_SECONDS))["code"] == 4404
        await socket.disconnect()
