"""The allowed host names and the local URL for the address that the server listens on."""

from ipaddress import ip_address

LOOPBACK_NAMES = [".localhost", "127.0.0.1", "[::1]"]
UNKNOWN_HOST = (
    "This server doesn't answer to the host name in that address. To allow the name, add it to "
    "HEARSAY_ALLOWED_HOSTS and restart the server."
)


def choose_allowed_hosts(host: str) -> list[str]:
    """Return the names that a server on `host` answers to.

    On loopback only its own, so that a web page can't reach it by rebinding a name. On a network
    any, because we can't know what the router, a VPN or a container calls this machine.
    """
    try:
        is_loopback = ip_address(host).is_loopback
    except ValueError:
        is_loopback = host == "localhost"
    return [*LOOPBACK_NAMES, bracket_ipv6(host)] if is_loopback else ["*"]


def build_local_url(host: str, port: int) -> str:
    """Return the address that a browser on this machine opens, without a trailing slash."""
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{bracket_ipv6(reachable)}:{port}"


def bracket_ipv6(host: str) -> str:
    return f"[{host}]" if ":" in host else host
