"""What the backends that call a server have in common."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Set
from http import HTTPStatus
from typing import TYPE_CHECKING, ClassVar, Protocol, TypeVar

from inference.backends.failures import explain_rejection
from inference.interface import Failure, Request
from inference.spec import Endpoint, Service

if TYPE_CHECKING:
    import httpx2


class Stream(Protocol):
    response: "httpx2.Response"


StreamT = TypeVar("StreamT", bound=Stream)


class Rejected(Exception):
    """The server answered with an error, in words that may hold the key."""

    def __init__(self, status: int, body: object, headers: dict[str, str]) -> None:
        super().__init__(status)
        self.status, self.body, self.headers = status, body, headers


class RemoteBackend(ABC):
    service: ClassVar[Service]
    built_in = False
    small = False
    window_tokens: int | None = None

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        self.name = f"{self.service}:{model}"
        self._model = model
        self._endpoint = endpoint
        self._unsupported: frozenset[str] = frozenset()

    @abstractmethod
    def blame_feature(self, request: Request, complaint: str, unsupported: Set[str]) -> str | None:
        """Name a feature, not yet among `unsupported`, that the server may have objected to."""

    async def negotiate(
        self, request: Request, send: Callable[[Request, Set[str]], Awaitable[StreamT]]
    ) -> StreamT:
        """Open a stream, doing without each feature that the server rejects, now and later."""
        unsupported = self._unsupported
        while True:
            try:
                stream = await send(request, unsupported)
            except Rejected as answer:
                error = explain_rejection(
                    self._endpoint, answer.status, answer.body, answer.headers
                )
                complaint = str(answer.body).lower()
                # Some servers answer a feature that they lack with a 500 that names it.
                is_negotiable = (
                    error.failure is Failure.MISCONFIGURED and answer.status != HTTPStatus.NOT_FOUND
                ) or (error.failure is Failure.UNAVAILABLE and "response_format" in complaint)
                feature = is_negotiable and self.blame_feature(request, complaint, unsupported)
                if not feature:
                    raise error from None
                unsupported |= {feature}
            else:
                await self._refuse_web_page(stream.response)
                self._unsupported = unsupported
                return stream

    async def _refuse_web_page(self, response: "httpx2.Response") -> None:
        """A wrong address often finds the server's own chat page, which answers 200."""
        if "html" in response.headers.get("content-type", ""):
            await response.aclose()
            raise explain_rejection(self._endpoint, HTTPStatus.NOT_FOUND, "", {})
