"""What the three stand-ins share: people, messages, and a thread to serve them from.

with TelegramServer() as service:
    os.environ.update(service.environment)
    said = service.say(ANA, "Hello?", group=TAVERN, mention=True)
    ...
    assert service.read(TAVERN) == ["Well met."]
"""

import asyncio
import functools
import threading
import time
from dataclasses import dataclass
from itertools import count

from aiohttp import web

PATIENCE_SECONDS = 20
POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    is_bot: bool = False


@dataclass(frozen=True)
class Group:
    id: int
    name: str


BOT = Person(700_000_001, "Marta", is_bot=True)


@dataclass
class Message:
    id: int
    author: Person
    # A private chat goes by the person whom the bot talks to.
    place: Person | Group
    text: str
    mention: Person | None = None
    reply_to: "Message | None" = None
    # "picture" or "sticker".
    attachment: str = ""
    topic: int | None = None
    # Whether the service would notify anyone because of its text.
    pings: bool = False

    @property
    def in_group(self):
        return isinstance(self.place, Group)


def wait_for(check, seconds=PATIENCE_SECONDS):
    """Return the first true thing that `check` returns."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, "Waited in vain"
        time.sleep(POLL_SECONDS)
    return found


def on_loop(method):
    """Let a test call this coroutine as a plain method, from its own thread."""

    @functools.wraps(method)
    def call(self, *args, **kwargs):
        running = asyncio.run_coroutine_threadsafe(method(self, *args, **kwargs), self.loop)
        return running.result(PATIENCE_SECONDS)

    return call


class Loopback:
    """A subclass has `routes`, and says how to `deliver`, `deliver_edit` and `deliver_removal`."""

    name = ""
    token = ""
    max_length = 0
    routes = ()

    def __init__(self):
        self.messages = []
        self.typing = []
        # Calls that broke one of the service's rules.
        self.violations = []
        self.is_revoked = False
        # What befalls the bot's next sends: "limit" refuses one for a second, and "drop" takes it
        # and hangs up before answering.
        self.mishaps = []
        self.limited_until = 0
        self.ids = count(1)
        self.loop = asyncio.new_event_loop()

    def __enter__(self):
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    @on_loop
    async def start(self):
        application = web.Application()
        application.add_routes(self.routes)
        self.runner = web.AppRunner(application, handler_cancellation=True, shutdown_timeout=0.05)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self.runner.addresses[0][1]}"

    @on_loop
    async def stop(self):
        await self.runner.cleanup()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

    @on_loop
    async def say(self, person, text, *, group=None, **details):
        message = self.add(person, group or person, text, **details)
        await self.deliver(message)
        return message

    def command(self, person, text, *, group=None):
        """Give a command as this service's users do."""
        return self.say(person, text, group=group)

    @on_loop
    async def repeat(self, message):
        await self.deliver(message)

    @on_loop
    async def edit(self, message, text):
        message.text = text
        await self.deliver_edit(message)

    @on_loop
    async def take_back(self, message):
        self.messages.remove(message)
        await self.deliver_removal(message)

    @on_loop
    async def drop(self):
        """Cut every connection, without a goodbye."""
        for connection in self.runner.server.connections:
            if connection.transport:
                connection.transport.abort()

    def add(self, author, place, text, **details):
        self.messages.append(Message(self.make_id(), author, place, text, **details))
        return self.messages[-1]

    def make_id(self):
        return next(self.ids)

    def find(self, message_id):
        return next((each for each in self.messages if str(each.id) == str(message_id)), None)

    def list_sent(self, place=None):
        sent = [each for each in self.messages if each.author == BOT]
        return [each for each in sent if place in (None, each.place)]

    def read(self, place):
        return [each.text for each in self.list_sent(place)]

    def take_mishap(self):
        if time.monotonic() < self.limited_until:
            self.violations.append("Sent again before the wait was over")
            return "limit"
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap == "limit":
            self.limited_until = time.monotonic() + 0.95
        return mishap
