"""Keeps other sites' pages from opening sockets with a player's cookie."""

import logging
from typing import Any

from channels.middleware import BaseMiddleware
from channels.security.websocket import WebsocketDenier
from django.conf import settings
from django.http.request import split_domain_port, validate_host

from config.addresses import UNKNOWN_HOST

logger = logging.getLogger(__name__)


class SameOriginMiddleware(BaseMiddleware):
    """Refuses a socket unless its Origin is the very host and port that it was sent to."""

    async def __call__(self, scope: Any, receive: Any, send: Any) -> Any:
        headers = dict(scope["headers"])
        origin, host = (headers.get(name, b"").decode("latin-1") for name in (b"origin", b"host"))
        if not is_same_origin(origin, host):
            if not _is_allowed(host):
                # A refused handshake can carry no message.
                logger.warning("A socket was refused. %s", UNKNOWN_HOST)
            return await WebsocketDenier()(scope, receive, send)
        return await super().__call__(scope, receive, send)


def is_same_origin(origin: str, host: str) -> bool:
    own = {f"{scheme}://{host.lower()}" for scheme in ("http", "https")}
    return _is_allowed(host) and origin.lower() in own


def _is_allowed(host: str) -> bool:
    domain, _port = split_domain_port(host)
    return bool(domain) and validate_host(domain, settings.ALLOWED_HOSTS)
