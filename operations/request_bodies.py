"""Refuse a large request by its headers, and keep an accepted one's body out of memory.

Daphne takes in a whole body before the application hears of the request, so no middleware could.
"""

import asyncio
import json
from http import HTTPStatus
from importlib import import_module
from io import BytesIO
from typing import IO, Any

from daphne.http_protocol import HTTPFactory, WebRequest
from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest, parse_cookie
from django.template.loader import render_to_string

from accounts.tokens import find_user
from api import problems
from api.auth import read_token
from api.openai.errors import describe_error
from exchange.limits import FILE_LIMIT_MB, MB
from turns.database import run_in_db_thread

# The largest file, with room for the rest of its form.
UPLOAD_LIMIT_BYTES = (FILE_LIMIT_MB + 1) * MB
PIECE_BYTES = 256 * 1024
# Many clients read no answer until they have sent everything, so a refused body is thrown away
# for this long before the connection is closed.
LINGER_SECONDS = 10
# The key in an ASGI scope under which a body's temporary file travels.
BODY_FILE = "hearsay.body_file"


class LimitedRequest(WebRequest):
    """Only a creator's upload may be larger than Django's limit on a body."""

    body_file: IO[bytes] | None = None
    received_bytes = 0
    is_refused = False
    uploader_check: asyncio.Task[None] | None = None

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # Twisted would parse every form in memory, for nobody to read.
        super().__init__(*args, **kwargs | {"parsePOSTFormSubmission": False})

    def gotLength(self, length: int | None) -> None:  # noqa: N802
        super().gotLength(length)
        self.check_size(length or 0)

    def handleContentChunk(self, data: bytes) -> None:  # noqa: N802
        self.received_bytes += len(data)
        self.check_size(self.received_bytes)
        if not self.is_refused:
            super().handleContentChunk(data)

    def process(self) -> None:
        if self.is_refused:
            self.loseConnection()
            return
        if self.uploader_check:
            self.uploader_check.cancel()  # From here on, the application answers.
        if self.received_bytes > PIECE_BYTES:
            self.body_file, self.content = self.content, BytesIO()  # type: ignore[has-type]
        super().process()

    def check_size(self, size_bytes: int) -> None:
        if self.is_refused or size_bytes <= settings.DATA_UPLOAD_MAX_MEMORY_SIZE:
            return
        if not self.read_header("content-type").lower().startswith("multipart/form-data"):
            self.refuse(problems.describe_too_big())
        elif size_bytes > UPLOAD_LIMIT_BYTES:
            detail = f"The upload is larger than the limit of {FILE_LIMIT_MB:,} MB."
            self.refuse(problems.describe_too_big() | {"detail": detail})
        elif self.uploader_check is None:
            self.uploader_check = asyncio.get_event_loop().create_task(self.check_uploader())

    async def check_uploader(self) -> None:
        headers = self.read_header("authorization"), self.read_header("cookie")
        if not await run_in_db_thread(_is_creator, *headers):
            detail = "An upload this large needs a creator's token or session."
            self.refuse(
                problems.describe_problem(HTTPStatus.UNAUTHORIZED, "not_authenticated", detail)
            )

    def refuse(self, problem: dict[str, Any]) -> None:
        if self.is_refused or self.channel is None:
            return
        self.is_refused = True
        self.requestHeaders.removeHeader("expect")  # Or Twisted would ask for the body.
        if "text/html" in self.read_header("accept"):
            kind, body = (
                "text/html; charset=utf-8",
                render_to_string("error.html", problem).encode(),
            )
        else:
            # The path isn't known yet, so the answer suits OpenAI's clients too.
            kind = problems.PROBLEM_JSON
            body = json.dumps(problem | describe_error(problem)).encode()
        headers = {"Content-Type": kind, "Content-Length": str(len(body)), "Connection": "close"}
        for name, value in (headers | problems.list_headers(problem)).items():
            self.setHeader(name, value)
        self.clientproto = b"HTTP/1.1"
        self.setResponseCode(problem["status"])
        self.write(body)
        asyncio.get_event_loop().call_later(LINGER_SECONDS, self.loseConnection)

    def read_header(self, name: str) -> str:
        return (self.getHeader(name.encode()) or b"").decode("latin-1")


class LimitedFactory(HTTPFactory):
    def buildProtocol(self, addr: Any) -> Any:  # noqa: N802
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = LimitedRequest
        return protocol


class BodyFileMiddleware:
    """Hands the application a body from its temporary file, one piece at a time."""

    def __init__(self, application: Any) -> None:
        self._application = application

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if (file := scope.pop(BODY_FILE, None)) is None:
            await self._application(scope, receive, send)
            return

        async def receive_piece() -> Any:
            if not file.closed and (piece := await asyncio.to_thread(file.read, PIECE_BYTES)):
                return {"type": "http.request", "body": piece, "more_body": True}
            file.close()
            return await receive()  # Daphne's own body, which is empty, ends it.

        with file:
            await self._application(scope, receive_piece, send)


def _is_creator(authorization: str, cookies: str) -> bool:
    request = HttpRequest()
    request.META["HTTP_AUTHORIZATION"] = authorization
    session_key = parse_cookie(cookies).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    token = read_token(request)
    user = get_user(request) if token is None else find_user(token)
    return getattr(user, "is_creator", False)
