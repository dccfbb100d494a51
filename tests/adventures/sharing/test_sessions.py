"""A page's socket lasts no longer than the session that opened it."""

from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from channels.testing import WebsocketCommunicator
from django.contrib.sessions.models import Session
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from config.asgi import application
from tests.adventures.sharing.test_sockets import call, read_until
from tests.game import PATIENCE_SECONDS
from web import consumers


@asynccontextmanager
async def open_page(game):
    cookie = f"sessionid={game.caller.browser.cookies['sessionid'].value}".encode()
    headers = [(b"cookie", cookie), (b"host", b"localhost"), (b"origin", b"http://localhost")]
    socket = WebsocketCommunicator(application, f"/ws/adventures/{game.id}/", headers=headers)
    await socket.connect(PATIENCE_SECONDS)
    await socket.send_json_to({"type": "ping"})
    await read_until(socket, type="pong")
    try:
        yield socket
    finally:
        await socket.disconnect(timeout=PATIENCE_SECONDS)


def sign_out(game):
    game.caller.browser.post(reverse("logout"))


def change_password(game):
    game.caller.user.set_password("another password")
    game.caller.user.save()


@pytest.mark.parametrize("end", [sign_out, change_password])
async def test_the_socket_closes_when_its_session_ends(host, end):
    async with open_page(host) as socket:
        await call(lambda: end(host))

        closing = (await read_until(socket, type="websocket.close"))[-1]
        assert closing["code"] == consumers.SIGNED_OUT


async def test_a_silent_socket_hears_nothing_once_its_session_is_too_old(host, monkeypatch):
    soon = timezone.now() + timedelta(hours=1)
    await call(lambda: Session.objects.update(expire_date=soon))
    async with open_page(host) as socket:
        monkeypatch.setattr(timezone, "now", lambda: soon)
        await call(lambda: host.whisper("marta", "Psst.", reply="zzhidden."))

        assert "zzhidden" not in str(await read_until(socket, type="websocket.close"))


async def test_signing_out_in_another_browser_leaves_it_open(host):
    def visit():
        other = Client()
        other.force_login(host.caller.user)
        other.post(reverse("logout"))

    async with open_page(host) as socket:
        await call(visit)
        await call(lambda: host.do("wave", reply="Rain."))

        assert "Rain" in str(await read_until(socket, type="done"))


async def test_the_socket_closes_with_its_adventure(host):
    async with open_page(host) as socket:
        await call(lambda: host.caller.ask("DELETE", host.resource))

        assert (await read_until(socket, type="websocket.close"))[-1]["code"] == consumers.NOT_FOUND
