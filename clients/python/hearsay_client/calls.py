"""Descriptions of calls and streams. They hold the rules, and a connection does the waiting."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, TypeVar

from httpx2 import ServerSentEvent

from hearsay_client.errors import (
    OUTAGES,
    HearsayError,
    RateLimitError,
    deserves_retry,
    make_error,
)
from hearsay_client.values import Draft, Event, Reply

RETRY_SECONDS = 0.3
LONGEST_PAUSE_SECONDS = 5

T = TypeVar("T")


@dataclass
class Call(Generic[T]):
    """One request, how to read its answer, and what to do if it fails."""

    method: str
    # Under `/api/`.
    path: str
    read: Callable[[Any], T]
    body: object = None
    query: dict[str, str] = field(default_factory=dict)
    # How long the server may stay silent, if not for as long as the client allows.
    timeout: float | None = None
    may_retry: bool = True
    # Gives a value in place of an outage.
    hold: Callable[[HearsayError], T] | None = None

    def describe(self) -> dict[str, Any]:
        """Return the arguments that httpx2 takes."""
        arguments: dict[str, Any] = {"method": self.method, "url": self.path}
        if self.query:
            arguments["params"] = self.query
        if self.body is not None:
            arguments["content"] = json.dumps(self.body, default=datetime.isoformat)
        if self.timeout:
            arguments["timeout"] = self.timeout
        return arguments

    def spend_retry(self, error: HearsayError) -> bool:
        """Say whether to try again, which a call does once at most."""
        may_retry, self.may_retry = self.may_retry, False
        return may_retry and deserves_retry(error)

    def give_up(self, error: HearsayError) -> T:
        if self.hold and isinstance(error, OUTAGES):
            return self.hold(error)
        raise error


class Stream(ABC, Generic[T]):
    """Reads server-sent events until it is done, over as many connections as that takes."""

    def __init__(self, call: Call[Any]) -> None:
        self.call = call
        self.is_done = False
        # Before the next connection.
        self.pause_seconds = RETRY_SECONDS

    @abstractmethod
    def read(self, sent: ServerSentEvent) -> Iterator[T]: ...

    @abstractmethod
    def recover(self, error: HearsayError) -> list[T]:
        """Get ready to connect again, or return the last items, or raise."""


class Drafts(Stream[Draft]):
    text = ""

    def read(self, sent: ServerSentEvent) -> Iterator[Draft]:
        data = json.loads(sent.data)
        match sent.event:
            case "waiting":
                yield Draft(self.text, waiting=data["message"])
            case "reset":
                self.text = ""
                yield Draft(self.text)
            case "chunk":
                self.text = self.text[: data["offset"]] + data["text"]
                yield Draft(self.text)
            case "done":
                yield self._finish(Reply.read(data))
            case "error":
                raise make_error(data)

    def recover(self, error: HearsayError) -> list[Draft]:
        return [] if self.call.spend_retry(error) else [self._finish(self.call.give_up(error))]

    def _finish(self, reply: Reply) -> Draft:
        self.is_done = True
        return Draft(reply.text, reply=reply)


class Feed(Stream[Event]):
    next_pause_seconds = RETRY_SECONDS

    def read(self, sent: ServerSentEvent) -> Iterator[Event]:
        data = json.loads(sent.data)
        self.call.query["after"] = sent.id
        self.next_pause_seconds = RETRY_SECONDS
        yield Event.read(data | {"cursor": sent.id, "data": data})

    def recover(self, error: HearsayError) -> list[Event]:
        if not isinstance(error, (*OUTAGES, RateLimitError)):
            raise error
        self.pause_seconds = error.retry_after or self.next_pause_seconds
        self.next_pause_seconds = min(2 * self.next_pause_seconds, LONGEST_PAUSE_SECONDS)
        return []
