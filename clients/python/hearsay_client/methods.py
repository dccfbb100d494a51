"""Decorators that let one method serve both clients.

The method returns a description of what to do, and its object's connection carries that out. So it
blocks on a `Connection` and is awaited on an `AsyncConnection`, and type checkers know which.
"""

from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from functools import wraps
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from hearsay_client.calls import Call, Stream
from hearsay_client.connections import AsyncConnection, BaseConnection, Connection

P = ParamSpec("P")
T = TypeVar("T")
C = TypeVar("C", bound=BaseConnection[Any])


class Remote(Generic[C]):
    """Something on the server, at a path under `/api/`."""

    def __init__(self, connection: C, path: str) -> None:
        self.connection = connection
        self.path = path


class sends(Generic[P, T]):  # noqa: N801
    def __init__(self, describe: Callable[Concatenate[Any, P], Call[T]]) -> None:
        self.describe = describe

    @overload
    def __get__(self, remote: Remote[Connection], owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(
        self, remote: Remote[AsyncConnection], owner: type
    ) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, remote: Any, owner: type) -> Any:
        return _bind(self.describe, remote, remote.connection.send) if remote else self.describe


class streams(Generic[P, T]):  # noqa: N801
    def __init__(self, describe: Callable[Concatenate[Any, P], Stream[T]]) -> None:
        self.describe = describe

    @overload
    def __get__(
        self, remote: Remote[Connection], owner: type
    ) -> Callable[P, Generator[T, None, None]]: ...
    @overload
    def __get__(
        self, remote: Remote[AsyncConnection], owner: type
    ) -> Callable[P, AsyncGenerator[T, None]]: ...
    def __get__(self, remote: Any, owner: type) -> Any:
        return _bind(self.describe, remote, remote.connection.follow) if remote else self.describe


def _bind(describe: Any, remote: object, carry_out: Callable[[Any], Any]) -> Callable[..., Any]:
    method = describe.__get__(remote)
    return wraps(method)(lambda *args, **kwargs: carry_out(method(*args, **kwargs)))
