"""Taking a trusted proxy's word for who is calling, and over what."""

import logging
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

from django.conf import settings

SCHEMES = {
    ("http", "http"): "http",
    ("http", "https"): "https",
    ("websocket", "http"): "ws",
    ("websocket", "https"): "wss",
}

logger = logging.getLogger(__name__)


class ForwardingMiddleware:
    """Rewrites the scope, so that pages, sockets and a game's calls all see the same caller."""

    def __init__(self, application: Any) -> None:
        self._application = application

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if settings.TRUSTED_PROXIES and scope.get("client"):
            scope = scope | read_forwarded(scope)
        await self._application(scope, receive, send)


def read_forwarded(scope: dict[str, Any]) -> dict[str, Any]:
    """Return the client and scheme that the proxies report, as far as they can be believed."""
    hops = _read_header(scope, b"x-forwarded-for")
    schemes = _read_header(scope, b"x-forwarded-proto")
    client = _parse_address(scope["client"][0])
    if not _is_trusted(client):
        if schemes:
            _warn_of_stranger(str(client))
        return {}
    # Each proxy appends its caller, so whatever precedes the first stranger may be made up.
    while hops and _is_trusted(client) and (caller := _parse_address(hops.pop())):
        client = caller
    scheme = SCHEMES.get((scope["type"], schemes[-1])) if schemes else None
    return {"client": (str(client), 0)} | ({"scheme": scheme} if scheme else {})


def _read_header(scope: dict[str, Any], name: bytes) -> list[str]:
    lines = (value.decode("latin-1") for key, value in scope["headers"] if key == name)
    return [item.strip().lower() for line in lines for item in line.split(",")]


def _parse_address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def _is_trusted(address: IPv4Address | IPv6Address | None) -> bool:
    return address is not None and any(address in each for each in settings.TRUSTED_PROXIES)


@lru_cache(maxsize=100)  # Once for each address.
def _warn_of_stranger(address: str) -> None:
    logger.warning(
        "Ignoring forwarded headers from %s. If it is your proxy, add it to "
        "HEARSAY_TRUSTED_PROXIES.",
        address,
    )
