"""What a chat service implements, what it reports, and how it fails.

A service only translates. Who is let in, who answers, commands, splitting, order, repeats and
reconnecting are the same for all services, and are done for it. Every id is the service's own, as
a string of at most 100 characters.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, ClassVar, Protocol

# What was missed for longer than this isn't fetched. Telegram keeps a message for as long.
CATCH_UP_PERIOD = timedelta(days=1)


@dataclass(frozen=True)
class Account:
    """The bot itself. People see `name`, such as "@marta_bot"."""

    id: str
    name: str


@dataclass(frozen=True)
class Room:
    """A private chat or a group. No two of one bot's may have the same id."""

    id: str
    is_group: bool
    title: str = ""


@dataclass(frozen=True)
class Sender:
    """Who wrote a message. The id is the same in every room."""

    id: str
    name: str
    # True for the bot itself too. What a bot writes is dropped.
    is_bot: bool = False


@dataclass(frozen=True)
class Attachment:
    """Something that isn't text. The character is told only that it was sent."""

    # A noun that can follow "a": "picture", "sticker", "voice message", "video" or "file".
    kind: str
    # Such as a sticker's emoji.
    label: str = ""


@dataclass(frozen=True)
class Message:
    """A new message. It is a repeat, and harmless, if its room has had one with this id.

    `text` is as a person would read it: no markup or codes, "@Name" for a mention of someone else,
    and nothing for a mention of the bot. A command is text too, as in "/retry", with no "@bot"
    after it. Leave out a command that is meant for another bot.
    """

    room: Room
    id: str
    sender: Sender
    text: str
    attachments: tuple[Attachment, ...] = ()
    # It mentions the bot, or is known to reply to one of the bot's messages.
    is_to_bot: bool = False
    # The message that it replies to. If `send` returned this id, that speaker answers.
    reply_to: str = ""
    # A forum's topic. It comes back in the `Post` that answers.
    thread_id: str = ""


@dataclass(frozen=True)
class Edit:
    """A message as it reads now. One that changes nothing, or is of an unknown one, is ignored."""

    room_id: str
    message_id: str
    text: str
    attachments: tuple[Attachment, ...] = ()


@dataclass(frozen=True)
class TakenBack:
    """A message was deleted or recalled. An unknown one is ignored."""

    room_id: str
    message_id: str


@dataclass(frozen=True)
class RoomMoved:
    """A group has a new id, under which the ids of its messages start again."""

    room_id: str
    new_id: str


Event = Message | Edit | TakenBack | RoomMoved


@dataclass(frozen=True)
class LastHeard:
    """The newest message that is stored of a room, and when it was stored."""

    room: Room
    message_id: str
    at: datetime


@dataclass(frozen=True)
class Post:
    """One message to send. `text` is plain, fits the limit, and must arrive as it reads.

    So it may ping nobody, and nothing in it may be taken for the service's markup or codes.
    """

    room: Room
    text: str
    # The same on every try of this post, and on no other post. At most 25 characters.
    nonce: str
    thread_id: str = ""
    # The message to show it as a reply to. If that is gone, send it all the same.
    reply_to: str = ""
    # The character's name, or "" for Hearsay's own words. Where several characters share the bot,
    # the text already begins with it.
    speaker: str = ""


class ServiceError(Exception):
    """A failure that may pass, such as a dropped connection. It is tried again, with back-off.

    The bridge's owner is shown the message, so it is a plain sentence. Any other exception counts
    as one that may pass too, and only its class is shown.
    """


class Wait(ServiceError):
    """A rate limit. The same call is made again after so many seconds."""

    def __init__(self, seconds: float) -> None:
        super().__init__(f"The service asked for a wait of {seconds:g} s.")
        self.seconds = seconds


class Moved(ServiceError):
    """The group has a new id. The post is sent there instead."""

    def __init__(self, new_id: str) -> None:
        super().__init__("The group has a new id.")
        self.new_id = new_id


class Revoked(ServiceError):
    """The token or the bot's settings are no good. The bridge stops until its owner changes it."""


class Undeliverable(ServiceError):
    """This post is refused for good, as when the bot was blocked. It is dropped."""


class Listener(Protocol):
    """Where a service reports to."""

    async def connected(self, account: Account) -> None:
        """Say that messages now flow. Nothing is sent before the first call."""

    async def receive(self, event: Event) -> None:
        """Store an event, without waiting for any reply. Confirm it only after this returns.

        Await each before the next of its room, since this fixes their order. If it raises, the
        event may not be stored: let the error end `connect`.
        """

    async def list_last_heard(self) -> list[LastHeard]:
        """Say where to read on from, if the service keeps no queue while Hearsay is away."""


class Service(ABC):
    """One connection of one bot. A new one is made for each try at connecting.

    Most services are called by Hearsay: one process makes `SERVICE(token)` and runs it.

    One that `dials_in` opens a socket to Hearsay, which may land on any web process. Its
    `make_consumer` gives what serves that socket, which makes the service and runs
    `bridges.runner.run_dialed_in(bridge, service)` as a task, which it cancels when the socket
    closes. That moves the bridge to this process. When it returns, close the socket. A socket that
    only brings events needs none of that, and calls `bridges.inbox.receive(bridge.pk, event)`.
    """

    # The longest message, by `measure`.
    text_limit: ClassVar[int]
    dials_in: ClassVar[bool] = False
    # How often `show_typing` is called while a reply is written.
    typing_seconds: ClassVar[float] = 4

    def __init__(self, token: str) -> None:
        """Make no call yet."""
        self.token = token

    @abstractmethod
    async def check(self) -> Account:
        """Ask whose token this is, without `connect` and without disturbing a running bridge.

        Raise `Revoked` for a bad token. It isn't called for a service that dials in.
        """

    @abstractmethod
    async def connect(self, listener: Listener) -> None:
        """Call `listener.connected`, then pass on events until cancelled, or raise."""

    @abstractmethod
    async def send(self, post: Post) -> str:
        """Send one message, and return its id. Several rooms may be sent to at once."""

    @abstractmethod
    async def show_typing(self, room: Room, thread_id: str) -> None:
        """Show that a reply is being written, if the service can. Failures are ignored."""

    @abstractmethod
    async def close(self) -> None:
        """Let go of all connections. It is called once, last, whatever came before."""

    @classmethod
    def make_consumer(cls) -> Any:
        """Return an ASGI application for one socket that dials in. Its scope has the `bridge`."""
        raise NotImplementedError

    @staticmethod
    def measure(text: str) -> int:
        """Return how much of the limit a text takes once escaped. By default, UTF-16 units."""
        return len(text.encode("utf-16-le")) // 2
