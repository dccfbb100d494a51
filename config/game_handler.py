"""A shorter way in for a game's calls, which carry a token and need no session or page policy."""

from typing import Any

from django.core.handlers.asgi import ASGIHandler
from django.core.handlers.exception import convert_exception_to_response

GAME_CALLS = "/api/game/v1/adventures/"


class BareHandler(ASGIHandler):
    """Django with no middleware, each of which costs an async view two trips to a thread."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        self._middleware_chain = convert_exception_to_response(self._get_response_async)  # type: ignore[attr-defined]


class GameCallRouter:
    def __init__(self, application: Any) -> None:
        self._application = application
        self._bare = BareHandler()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope["headers"])
        is_game_call = (
            scope["path"].startswith(GAME_CALLS)
            and headers.get(b"authorization", b"").startswith(b"Bearer ")
            # A call from another site's page needs the CORS middleware.
            and b"origin" not in headers
        )
        await (self._bare if is_game_call else self._application)(scope, receive, send)
