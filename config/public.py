"""The address at which people reach a site that stands behind a proxy."""

import os
import re
from dataclasses import dataclass
from ipaddress import IPv4Network, IPv6Network, ip_network
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from config.addresses import bracket_ipv6
from config.environment import read_list

DEFAULT_PORTS = {"http": 80, "https": 443}
LOOPBACK_NETWORKS = ["127.0.0.0/8", "::1"]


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
