"""Running behind a reverse proxy: the public URL, trusted proxies and X-Forwarded headers."""

import logging
import os
import re
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from config.environment import read_list
from operations.hosts import bracket_ipv6

SCHEMES = {
    ("http", "http"): "http",
    ("http", "https"): "https",
    ("websocket", "http"): "ws",
    ("websocket", "https"): "wss",
}

logger = logging.getLogger(__name__)

DEFAULT_PORTS = {"http": 80, "https": 443}
LOOPBACK_NETWORKS = ["127.0.0.0/8", "::1"]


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
            _warn_of_untrusted_proxy(str(client))
        return {}
    # Each proxy appends its caller, so entries before the last untrusted one may be forged.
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
def _warn_of_untrusted_proxy(address: str) -> None:
    logger.warning(
        "Ignoring forwarded headers from %s. If it is your proxy, add it to "
        "HEARSAY_TRUSTED_PROXIES.",
        address,
    )


@dataclass(frozen=True)
class PublicAddress:
    """Spelled as a browser spells it in its headers. Blank for a site that has none."""

    scheme: str = ""
    name: str = ""
    port: int | None = None

    @property
    def host(self) -> str:
        return f"{self.name}:{self.port}" if self.port else self.name

    @property
    def url(self) -> str:
        return self.name and f"{self.scheme}://{self.host}"


def read_public_address() -> PublicAddress:
    if not (text := os.environ.get("HEARSAY_PUBLIC_URL", "").strip()):
        return PublicAddress()
    malformed = ImproperlyConfigured(
        "HEARSAY_PUBLIC_URL must look like https://hearsay.example.org, with a port if need be "
        "and no path: Hearsay needs a host name of its own."
    )
    try:
        url = urlsplit(text)
        name, port = bracket_ipv6((url.hostname or "").encode("idna").decode()), url.port
    except ValueError:
        raise malformed from None
    has_more = url.path.strip("/") or url.query or url.fragment or "@" in url.netloc
    is_name = re.fullmatch(r"[a-z\d][a-z\d.-]*|\[[a-f\d:.]+]", name)
    if url.scheme not in DEFAULT_PORTS or has_more or not is_name:
        raise malformed
    return PublicAddress(url.scheme, name, None if port == DEFAULT_PORTS[url.scheme] else port)


def read_trusted_proxies(address: PublicAddress) -> list[IPv4Network | IPv6Network]:
    """Return where proxies connect from: by default this machine, if the site is public."""
    listed = read_list("HEARSAY_TRUSTED_PROXIES") or (LOOPBACK_NETWORKS if address.url else [])
    try:
        return [ip_network(network, strict=False) for network in listed]
    except ValueError:
        raise ImproperlyConfigured(
            "HEARSAY_TRUSTED_PROXIES must list addresses or networks, such as 10.0.0.0/8."
        ) from None
