"""Game clients on other sites: cross-origin calls, and sockets that sign in by token."""

import pytest
from channels.testing import HttpCommunicator, WebsocketCommunicator
from django.core.exceptions import ImproperlyConfigured

from accounts import models
from accounts.models import ApiToken
from config.asgi import application
from config.environment import read_origins
from tests.game import PATIENCE_SECONDS
from turns.database import run_in_db_thread

GAME = b"https://game.example"


async def call(game, method, origin):
    headers = [(b"host", b"localhost"), (b"origin", origin)]
    if method == "OPTIONS":
        headers += [(b"access-control-request-method", b"POST")]
    else:
        headers += [(b"authorization", game.caller.headers["Authorization"].encode())]
    request = HttpCommunicator(application, method, game.url + "upkeep", headers=headers)
    response = await request.get_response(PATIENCE_SECONDS)
    await request.wait(PATIENCE_SECONDS)
    return {name.lower(): value for name, value in response["headers"]}


@pytest.mark.parametrize("method", ["OPTIONS", "GET"])
async def test_only_listed_origins_may_call_and_never_with_cookies(game, settings, method):
    assert b"access-control-allow-origin" not in await call(game, method, GAME)
    settings.CORS_ALLOWED_ORIGINS = [GAME.decode()]

    allowed = await call(game, method, GAME)

    assert allowed[b"access-control-allow-origin"] == GAME
    assert b"access-control-allow-credentials" not in allowed
    assert b"access-control-allow-origin" not in await call(game, method, b"https://other.example")


async def test_a_client_may_send_headers_of_its_own_beside_its_token(game, settings):
    settings.CORS_ALLOWED_ORIGINS = [GAME.decode()]

    allowed = await call(game, "OPTIONS", GAME)

    assert allowed[b"access-control-allow-headers"] == b"authorization, *"


def test_origins_are_read_as_people_write_them(monkeypatch):
    monkeypatch.setenv("ORIGINS", "https://Game.example/, http://localhost:5173")
    assert read_origins("ORIGINS") == (["https://game.example", "http://localhost:5173"], False)
    monkeypatch.setenv("ORIGINS", "game.example")
    with pytest.raises(ImproperlyConfigured, match="ORIGINS must list origins"):
        read_origins("ORIGINS")


async def open_socket(game, **credentials):
    socket = WebsocketCommunicator(application, f"/ws/adventures/{game.id}/", **credentials)
    return socket, await socket.connect(PATIENCE_SECONDS)


async def read_until(socket, word):
    frames = []
    while not frames or word not in str(frames[-1]):
        frames.append(await socket.receive_output(PATIENCE_SECONDS))
    return str(frames)


async def test_a_revoked_token_loses_its_socket(game):
    header = (b"authorization", game.caller.headers["Authorization"].encode())
    socket, (connected, _) = await open_socket(game, headers=[header])
    assert connected

    await run_in_db_thread(lambda: ApiToken.objects.get().delete())

    assert "4404" in await read_until(socket, "websocket.close")
    await socket.disconnect()
    assert (await open_socket(game, headers=[header]))[1][0] is False


@pytest.fixture
def anas_token(inn):
    return inn.call("player-tokens", player_id="ana")["token"]


async def test_a_players_socket_carries_their_chat_until_the_token_ends(
    inn, anas_token, monkeypatch
):
    socket, accepted = await open_socket(inn, subprotocols=["bearer", anas_token])
    assert accepted == (True, "bearer")

    def chat(player_id, reply):
        return run_in_db_thread(inn.chat, "marta", "Hello.", player_id=player_id, reply=reply)

    await chat("bo", "Walrus.")
    await chat("ana", "Heron.")
    assert "Walrus" not in await read_until(socket, "Heron")

    monkeypatch.setattr(models.Grant, "has_expired", lambda grant: True)
    await chat("ana", "Otter.")
    assert "Otter" not in await read_until(socket, "websocket.close")
    await socket.disconnect()
