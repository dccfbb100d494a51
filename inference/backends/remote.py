"""The base class of the backends that call a server, and their SDK clients."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable, Set
from contextlib import suppress
from http import HTTPStatus
from typing import ClassVar, Generic, Protocol, TypeVar

import httpx2

from inference.backends import failures
from inference.backends.base import join_prompt
from inference.backends.context_window import ServedWindow, WindowQuery
from inference.endpoints import Endpoint, Service
from inference.interface import REASONING_ROOM_TOKENS, Failure, ModelError, Request
from inference.lazy_imports import IMPORT_LOCK
from inference.tokens import count_tokens

MUST_REASON_NOTE = (
    f"It reasons before each reply, and gets up to {REASONING_ROOM_TOKENS:,} more tokens for that."
)
# What comes of a stream that isn't JSON, or has the wrong shape: neither SDK validates one.
GARBLED = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


def read_count(report: object, *path: str) -> int:
    """Return a count of tokens from a server's report, or 0 if it has no such number."""
    for name in path:
        report = getattr(report, name, None)
    return report if isinstance(report, int) else 0


class Stream(Protocol):
    response: httpx2.Response


StreamT = TypeVar("StreamT", bound=Stream)


class Rejected(Exception):
    """The server answered with an error. Its body may hold the API key."""

    def __init__(self, status: int, body: object, headers: dict[str, str]) -> None:
        super().__init__(status)
        self.status, self.body, self.headers = status, body, headers


class RemoteBackend(ABC):
    service: ClassVar[Service]
    built_in = False
    small = False

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.name = f"{self.service}:{model}"
        self._model = model
        self._endpoint = endpoint
        self._unsupported: frozenset[str] = frozenset()
        self._window = ServedWindow(WindowQuery(self.service, model, endpoint).ask)

    @property
    def window_tokens(self) -> int | None:
        """The window that the server serves, if it tells. The first read may wait a second."""
        return self._window.read()

    @property
    @abstractmethod
    def must_reason(self) -> bool:
        """Whether the model has turned out to reason although it was asked not to."""

    @property
    def notes(self) -> list[str]:
        """What calls so far have shown that the host should know."""
        return [MUST_REASON_NOTE] if self.must_reason else []

    @abstractmethod
    def blame_feature(self, request: Request, complaint: str, unsupported: Set[str]) -> str | None:
        """Name the feature that a complaint is about.

        One that is among `unsupported` already means that its substitute was refused.
        """

    @abstractmethod
    def list_suspects(self, request: Request, complaint: str) -> list[str]:
        """List the features to drop, one after another, when an error names none."""

    def measure_reasoning_room(self, request: Request) -> int:
        """Return how many tokens reasoning may take on top of the reply, within the window."""
        if not (window := self._window.known):
            return REASONING_ROOM_TOKENS
        spare = window - count_tokens(join_prompt(request)) - request.max_tokens
        return max(0, min(REASONING_ROOM_TOKENS, spare))

    def explain(self, answer: Rejected) -> ModelError:
        """Explain a server's error, and learn the window from one that names it."""
        error = failures.explain_rejection(
            self._endpoint, answer.status, answer.body, answer.headers
        )
        if error.failure is Failure.CONTEXT_OVERFLOW:
            self._window.note_overflow(failures.read_named_window(str(answer.body)))
        return error

    async def negotiate(
        self, request: Request, send: Callable[[Request, Set[str]], Awaitable[StreamT]]
    ) -> StreamT:
        """Open a stream, doing without each feature that the server rejects, now and later."""
        blamed, guessed = self._unsupported, list[str]()
        tried = set()
        while True:
            tried.add(unsupported := blamed.union(guessed))
            try:
                stream = await send(request, unsupported)
                await self._check_is_stream(stream.response)
            except Rejected as answer:
                error, complaint = self.explain(answer), str(answer.body).lower()
                if not failures.may_be_about_a_field(error, answer.status, complaint):
                    raise error from None
                if feature := self.blame_feature(request, complaint, unsupported):
                    # If the substitute is refused, another server has taken over the address.
                    blamed = frozenset() if feature in blamed else blamed | {feature}
                else:
                    suspects = self.list_suspects(request, complaint)
                    guessed += [each for each in suspects if each not in unsupported][:1]
                if blamed.union(guessed) in tried:
                    raise error from None
            else:
                # Only the last guess is sure to be at fault. Later calls try the others again.
                self._unsupported = blamed.union(guessed[-1:])
                self._window.note_reply()
                return stream

    async def _check_is_stream(self, response: httpx2.Response) -> None:
        """Reject a 200 that is a JSON error, or the web page that a wrong address often finds."""
        kind = response.headers.get("content-type", "")
        if "html" in kind:
            await response.aclose()
            raise Rejected(HTTPStatus.NOT_FOUND, "", {})
        if "json" in kind and "content-length" in response.headers:
            with suppress(ValueError, LookupError, TypeError, httpx2.RequestError):
                await response.aread()
                raise Rejected(response.status_code, response.json()["error"], {})


class Closable(Protocol):
    async def close(self) -> None: ...


ClientT = TypeVar("ClientT", bound=Closable)


class ClientsByLoop(Generic[ClientT]):
    """One SDK client for each event loop, since connections can't move between loops."""

    def __init__(self, build: Callable[[], ClientT]) -> None:
        self._build = build
        self._held: dict[asyncio.AbstractEventLoop, tuple[ClientT, AsyncGenerator[None]]] = {}

    async def get(self) -> ClientT:
        """Return the running loop's client. It is built in a thread, as that imports its SDK."""
        loop = asyncio.get_running_loop()
        if loop not in self._held:
            client = await asyncio.to_thread(self._build_alone)
            if loop not in self._held:  # Another task may have been quicker.
                closer = self._close_with_loop(loop, client)
                self._held[loop] = (client, closer)
                await anext(closer)
        return self._held[loop][0]

    def _build_alone(self) -> ClientT:
        with IMPORT_LOCK:
            return self._build()

    async def _close_with_loop(
        self, loop: asyncio.AbstractEventLoop, client: ClientT
    ) -> AsyncGenerator[None]:
        # A loop has no shutdown hook, but it does close its suspended generators.
        try:
            yield
        finally:
            self._held.pop(loop, None)
            await client.close()
