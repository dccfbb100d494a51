"""Signing a socket in: by a token if it sends one, and otherwise by the page's session."""

from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.security.websocket import WebsocketDenier

from accounts.models import User
from accounts.tokens import find_user
from config.origin import SameOriginMiddleware
from turns import limits
from turns.database import run_unit
from turns.errors import TooMany

# A browser can't set a socket's headers, so it offers the subprotocols `bearer` and the token.
BEARER = "bearer"
EXPIRED = 4401


class SocketAuthMiddleware:
    def __init__(self, application: Any) -> None:
        self._application = application
        self._by_session = SameOriginMiddleware(AuthMiddlewareStack(application))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        if (token := _read_token(scope)) is None:
            return await self._by_session(scope, receive, send)
        if (user := await run_unit(_admit, token)) is None:
            return await WebsocketDenier()(scope, receive, send)
        grant, is_closed = user.grant, False

        async def send_while_valid(message: dict[str, Any]) -> None:
            nonlocal is_closed
            if message["type"] == "websocket.accept":
                offered = BEARER in scope.get("subprotocols", ())
                message = message | {"subprotocol": BEARER if offered else None}
            elif grant.has_expired():
                message = {"type": "websocket.close", "code": EXPIRED}
            if not is_closed:
                is_closed = message["type"] == "websocket.close"
                await send(message)

        return await self._application(scope | {"user": user}, receive, send_while_valid)


def _read_token(scope: Any) -> str | None:
    header = dict(scope["headers"]).get(b"authorization", b"").decode("latin-1").split()
    for sent in (header, scope.get("subprotocols", ())):
        match sent:
            case [str(scheme), str(token)] if scheme.lower() == BEARER:
                return token
    return None


def _admit(token: str) -> User | None:
    try:
        if user := find_user(token):
            limits.admit_call(user)
    except TooMany:
        return None
    return user
