"""What a call raises."""

from collections.abc import Mapping
from typing import Any


class HearsayError(Exception):
    """A call failed. Branch on the class or on `code`, and show the message."""

    def __init__(self, problem: Mapping[str, Any]) -> None:
        super().__init__(problem)
        self.detail: str = problem["detail"]
        # The HTTP status, or 0 if there was no answer.
        self.status: int = problem["status"]
        self.code: str = problem["code"]
        # What is wrong with each field.
        self.errors: dict[str, list[str]] = problem.get("errors", {})
        # The seconds to wait before trying again, if the server said.
        self.retry_after: int | None = problem.get("retry_after")
        # Trying again would fail in the same way.
        self.lasting: bool = problem.get("lasting", False)

    def __str__(self) -> str:
        return self.detail


class UnreachableError(HearsayError):
    """No answer came: the server is down, the connection broke, or time ran out."""


class AuthError(HearsayError):
    """The token is wrong or has expired, or doesn't allow the call."""


class InvalidError(HearsayError):
    """Something that was sent is wrong, and nothing was stored."""


class NotFoundError(HearsayError):
    """There is no such game, character or save slot."""


class ConflictError(HearsayError):
    """The player's last line is still being answered, or a request id was reused."""


class RateLimitError(HearsayError):
    """A rate limit or a daily cap was reached."""


class ServerError(HearsayError):
    """The server or its model failed."""


# The faults that are the server's or the network's, and not the caller's.
OUTAGES = (UnreachableError, ServerError)

_BY_STATUS = {
    400: InvalidError,
    401: AuthError,
    403: AuthError,
    404: NotFoundError,
    409: ConflictError,
    413: InvalidError,
    422: InvalidError,
    429: RateLimitError,
}


def make_error(problem: Mapping[str, Any]) -> HearsayError:
    status = problem["status"]
    return (ServerError if status >= 500 else _BY_STATUS.get(status, HearsayError))(problem)


def deserves_retry(error: HearsayError) -> bool:
    """A model that has used up the call's time isn't given it again."""
    if isinstance(error, ServerError):
        return not error.lasting and error.code != "timeout"
    return isinstance(error, UnreachableError)
