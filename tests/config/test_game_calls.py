"""A game's calls, as the server takes them: past most of the middleware."""

import pytest
from channels.testing import HttpCommunicator, WebsocketCommunicator
from django.test import AsyncClient

from config.asgi import application
from operations.hosts import UNKNOWN_HOST


async def call(game, route, *, host="localhost", **more):
    sent = {"host": host, "authorization": game.caller.headers["Authorization"], **more}
    headers = [(name.encode(), value.encode()) for name, value in sent.items()]
    caller = HttpCommunicator(application, "GET", game.url + route, headers=headers)
    response = await caller.get_response(timeout=20)
    await caller.wait(timeout=20)
    return response["status"], dict(response["headers"]), response["body"].decode()


async def test_a_host_name_that_is_not_allowed_is_refused(game):
    status, _, body = await call(game, "state", host="elsewhere.example")

    assert status == 400
    assert UNKNOWN_HOST in body


@pytest.mark.parametrize("page", [{}, {"origin": "http://localhost"}])
async def test_only_a_call_from_a_page_gets_the_page_policy(game, page):
    status, headers, _ = await call(game, "state", **page)

    assert status == 200
    assert (b"Content-Security-Policy" in headers) == bool(page)


async def test_an_unknown_route_answers_with_a_problem(game):
    status, headers, _ = await call(game, "nowhere")

    assert (status, headers[b"Content-Type"]) == (404, b"application/problem+json")


async def test_a_game_beside_an_https_site_may_call_over_plain_http(game, settings):
    settings.SECURE_SSL_REDIRECT = True

    response = await AsyncClient().get(game.url + "state", headers=game.caller.headers)

    assert response.status_code == 200


@pytest.mark.parametrize(("host", "admitted"), [("localhost", True), ("elsewhere.example", False)])
async def test_a_socket_with_a_token_checks_the_host_name_too(game, host, admitted):
    sent = {"host": host, "authorization": game.caller.headers["Authorization"]}
    headers = [(name.encode(), value.encode()) for name, value in sent.items()]
    socket = WebsocketCommunicator(application, f"/ws/adventures/{game.id}/", headers=headers)

    assert (await socket.connect(20))[0] == admitted
    await socket.disconnect(timeout=20)
