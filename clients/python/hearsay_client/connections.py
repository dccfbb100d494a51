"""Carry out calls and streams, blocking or not. Nothing else in the client is written twice."""

import time
from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import contextmanager
from typing import Any, Generic, TypeVar

import anyio
import httpx2

from hearsay_client.calls import RETRY_SECONDS, Call, Stream
from hearsay_client.errors import HearsayError, ServerError, UnreachableError, make_error
from hearsay_client.values import ChatDefaults

DEFAULTS: ChatDefaults = {"timeout": 60, "strict": False, "holding_line": "Give me a moment."}
_ENDED = {"status": 0, "code": "unreachable", "detail": "The stream ended."}

T = TypeVar("T")
Http = TypeVar("Http", httpx2.Client, httpx2.AsyncClient)


class BaseConnection(Generic[Http]):
    def __init__(self, kind: type[Http], url: str, token: str, defaults: ChatDefaults) -> None:
        if httpx2.URL(url).scheme not in ("http", "https"):
            raise ValueError(f"The server's address must start with http:// or https://: {url!r}")
        self.defaults = DEFAULTS | defaults
        self.http: Http = kind(
            base_url=f"{url.rstrip('/')}/api/",
            headers={
                "Authorization": f"Bearer {token.strip()}".strip(),
                "Content-Type": "application/json",
            },
            timeout=self.defaults["timeout"],
            # Each stream holds a connection, and no call should wait behind them.
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=20),
        )

    @contextmanager
    def reaching(self) -> Iterator[None]:
        try:
            yield
        except httpx2.RequestError as error:
            is_late = isinstance(error, httpx2.TimeoutException)
            code = "timeout" if is_late else "unreachable"
            fault = "didn't answer in time" if is_late else "can't be reached"
            detail = f"{self.http.base_url.netloc.decode()} {fault}."
            raise UnreachableError({"status": 0, "code": code, "detail": detail}) from error


class Connection(BaseConnection[httpx2.Client]):
    def send(self, call: Call[T]) -> T:
        while True:
            try:
                with self.reaching():
                    return call.read(_read_json(self.http.request(**call.describe())))
            except HearsayError as error:
                if not call.spend_retry(error):
                    return call.give_up(error)
            time.sleep(RETRY_SECONDS)

    def follow(self, stream: Stream[T]) -> Generator[T, None, None]:
        while not stream.is_done:
            try:
                with self.reaching(), self.http.sse(**stream.call.describe()) as source:
                    if not source.response.is_success:
                        source.response.read()
                        raise _read_error(source.response)
                    for sent in source:
                        yield from stream.read(sent)
                        if stream.is_done:
                            return
                raise UnreachableError(_ENDED)
            except HearsayError as error:
                yield from stream.recover(error)
            if not stream.is_done:
                time.sleep(stream.pause_seconds)


class AsyncConnection(BaseConnection[httpx2.AsyncClient]):
    async def send(self, call: Call[T]) -> T:
        while True:
            try:
                with self.reaching():
                    return call.read(_read_json(await self.http.request(**call.describe())))
            except HearsayError as error:
                if not call.spend_retry(error):
                    return call.give_up(error)
            await anyio.sleep(RETRY_SECONDS)

    async def follow(self, stream: Stream[T]) -> AsyncGenerator[T, None]:
        while not stream.is_done:
            try:
                with self.reaching():
                    async with self.http.sse(**stream.call.describe()) as source:
                        if not source.response.is_success:
                            await source.response.aread()
                            raise _read_error(source.response)
                        async for sent in source:
                            for item in stream.read(sent):
                                yield item
                            if stream.is_done:
                                return
                raise UnreachableError(_ENDED)
            except HearsayError as error:
                for item in stream.recover(error):
                    yield item
            if not stream.is_done:
                await anyio.sleep(stream.pause_seconds)


def _read_json(response: httpx2.Response) -> Any:
    if not response.is_success:
        raise _read_error(response)
    try:
        return response.json() if response.content else None
    except ValueError as error:
        detail = f"{response.url} didn't answer in JSON. Is it a Hearsay server?"
        problem = {"status": 200, "code": "bad_answer", "detail": detail, "lasting": True}
        raise ServerError(problem) from error


def _read_error(response: httpx2.Response) -> HearsayError:
    status = response.status_code
    try:
        problem = {**response.json()}
    except (ValueError, TypeError):
        # A proxy's error page is no problem document.
        problem = {}
    return make_error(
        {"code": "http_error", "detail": f"The answer was {status}.", **problem, "status": status}
    )
