"""A chat service with no network, and a server's bridges running on a thread beside the test."""

import asyncio
import sys
import threading
import time
from collections import deque
from itertools import count
from types import SimpleNamespace

import pytest

from bridges import answering, connection, runner, status
from bridges.interface import Account, Message, Room, Sender, Service
from bridges.models import Bridge, Incoming, Outgoing
from personas.cast import get_character
from tests.game import PATIENCE_SECONDS

TOKEN = "123:secret-token"
ANA, BEN = Sender("1", "Ana"), Sender("2", "Ben")
PUB = Room("pub", is_group=True, title="The pub")


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return result


class Network:
    """The service's side: what it was sent, and how it is to fail."""

    def __init__(self):
        self.posts, self.typing, self.connections = [], [], []
        # Each send raises the next of these, unless that is None.
        self.failures = deque()
        self.is_down = False
        self.refusal = None


class InMemory(Service):
    text_limit = 400
    network: Network

    async def check(self):
        return Account("9", "@marta_bot")

    async def connect(self, listener):
        if self.network.refusal:
            raise self.network.refusal
        self.listener, self.dropped = listener, asyncio.get_running_loop().create_future()
        await listener.connected(await self.check())
        self.network.connections.append(self)
        await self.dropped

    async def send(self, post):
        if self.network.is_down:
            raise ConnectionError(f"No route to /bot{self.token}/send")
        if self.network.failures and (failure := self.network.failures.popleft()):
            raise failure
        self.network.posts.append(post)
        return f"sent-{len(self.network.posts)}"

    async def show_typing(self, room, thread_id):
        self.network.typing.append(room.id)

    async def close(self):
        if self in self.network.connections:
            self.network.connections.remove(self)


class Server:
    """An event loop that runs what a web process would."""

    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    def start(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop)

    def stop(self):
        """Cut off whatever runs, replies too."""

        async def cancel():
            await connection.cancel_all(*asyncio.all_tasks() - {asyncio.current_task()})

        self.start(cancel()).result(PATIENCE_SECONDS)

    def close(self):
        self.stop()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


class Bot:
    """Marta's bridge, used from the service's side."""

    def __init__(self, game, network, server):
        self.game, self.model, self.network, self.server = game, game.model, network, server
        self._ids, self._read = count(1), 0
        marta = get_character(game.id, "marta")
        self.bridge = Bridge(adventure_id=game.id, character=marta, service="in_memory", open=True)
        self.bridge.set_token(TOKEN)

    def change(self, **fields):
        Bridge.objects.filter(pk=self.bridge.pk).update(**fields)

    def read_bridge(self):
        return Bridge.objects.get(pk=self.bridge.pk)

    def write(self, text, sender=ANA, room=None, **more):
        room = room or Room(f"with-{sender.id}", is_group=False)
        return Message(room, more.pop("id", str(next(self._ids))), sender, text, **more)

    def deliver(self, *events):
        for event in events:
            service = wait_until(lambda: self.network.connections[-1:])[0]
            self.server.start(service.listener.receive(event)).result(PATIENCE_SECONDS)

    def wait_for_answers(self):
        wait_until(lambda: not Incoming.objects.filter(waiting=True).exists())

    def read(self):
        """Wait until all is sent, and return what has come since the last reading."""
        self.wait_for_answers()
        wait_until(lambda: not Outgoing.objects.exists())
        new, self._read = self.network.posts[self._read :], len(self.network.posts)
        return [post.text for post in new]

    def say(self, text, sender=ANA, room=None, *, reply=None, **more):
        if reply is not None:
            self.model.queue(reply)
        self.last = self.write(text, sender, room, **more)
        self.deliver(self.last)
        return self.read()

    def make_code(self):
        return self.game.call("link-codes")["code"]


@pytest.fixture
def unstarted_bot(game, monkeypatch):
    """Its bridge isn't saved, and nothing runs."""
    network, server = Network(), Server()
    monkeypatch.setattr(InMemory, "network", network, raising=False)
    monkeypatch.setitem(
        sys.modules, "bridges.services.in_memory", SimpleNamespace(SERVICE=InMemory)
    )
    for module in (runner, connection):
        monkeypatch.setattr(module, "SWEEP_SECONDS", 0.1)
    monkeypatch.setattr(answering, "PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(status, "FIRST_PAUSE_SECONDS", 0.005)
    game.add_npc("marta", greeting="Come in out of the rain.")
    game.configure(initiative="off")
    yield Bot(game, network, server)
    server.close()


@pytest.fixture
def bot(unstarted_bot):
    unstarted_bot.bridge.save()
    unstarted_bot.server.start(runner.run_bridges())
    return unstarted_bot
