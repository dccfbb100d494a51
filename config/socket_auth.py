"""Authenticate a WebSocket by its token, or else by the session of a page on this site."""

import logging
from typing import Any

from channels.auth import AuthMiddlewareStack
from channels.middleware import BaseMiddleware
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from accounts.models import User
from accounts.tokens import find_user
from operations.hosts import UNKNOWN_HOST
from turns import limits
from turns.database import run_in_db_thread
from turns.errors import TooMany

# A browser can't set a socket's headers, so it offers the subprotocols `bearer` and the token.
BEARER = "bearer"
EXPIRED = 4401

logger = logging.getLogger(__name__)


class SocketAuthMiddleware:
    def __init__(self, application: Any) -> None:
        self._application = application
        self._by_session = SameOriginMiddleware(AuthMiddlewareStack(application))

    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        host = dict(scope["headers"]).get(b"host")
        if host is not None and not _is_allowed(host.decode("latin-1")):
            # A refused handshake can carry no message.
            logger.warning("A socket was refused. %s", UNKNOWN_HOST)
            return await WebsocketDenier()(scope, receive, send)
        if (token := _read_token(scope)) is None:
            return await self._by_session(scope, receive, send)
        if (user := await run_in_db_thread(_admit, token)) is None:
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


class SameOriginMiddleware(BaseMiddleware):
    """Refuses a socket unless its Origin is the very host and port that it was sent to."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        headers = dict(scope["headers"])
        origin, host = (headers.get(name, b"").decode("latin-1") for name in (b"origin", b"host"))
        if not is_same_origin(origin, host):
            return await WebsocketDenier()(scope, receive, send)
        return await super().__call__(scope, receive, send)


def is_same_origin(origin: str, host: str) -> bool:
    own = {f"{scheme}://{host.lower()}" for scheme in ("http", "https")}
    return _is_allowed(host) and origin.lower() in own


def _is_allowed(host: str) -> bool:
    domain, _port = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)
