from ipaddress import ip_network

import pytest
from django.core.exceptions import ImproperlyConfigured

from config.proxy import (
    ForwardingMiddleware,
    PublicAddress,
    read_public_address,
    read_trusted_proxies,
)
from tests.live_server import LiveServer

PUBLIC = {"HEARSAY_PUBLIC_URL": "https://tales.example"}


@pytest.mark.parametrize(
    ("given", "url"),
    [
        ("HTTPS://Tales.Example:443/", "https://tales.example"),
        ("https://tales.example:8443", "https://tales.example:8443"),
        ("http://[::1]:81", "http://[::1]:81"),
        ("https://märchen.example", "https://xn--mrchen-bua.example"),
        ("", ""),
    ],
)
def test_the_public_url_is_spelled_as_a_browser_sends_it(given, url, monkeypatch):
    monkeypatch.setenv("HEARSAY_PUBLIC_URL", given)

    assert read_public_address().url == url


@pytest.mark.parametrize(
    "url",
    ["a.example", "ftp://a", "https://", "https://a/b", "https://a:b", "https://*", "http://u@a"],
)
def test_a_bad_public_url_is_refused(url, monkeypatch):
    monkeypatch.setenv("HEARSAY_PUBLIC_URL", url)

    with pytest.raises(ImproperlyConfigured, match="HEARSAY_PUBLIC_URL must look like"):
        read_public_address()


def test_no_proxy_is_trusted_unasked_and_a_bad_one_is_refused(monkeypatch):
    assert read_trusted_proxies(PublicAddress()) == []

    monkeypatch.setenv("HEARSAY_TRUSTED_PROXIES", "caddy")
    with pytest.raises(ImproperlyConfigured, match="HEARSAY_TRUSTED_PROXIES must list"):
        read_trusted_proxies(PublicAddress())


@pytest.mark.parametrize(
    ("peer", "forwarded_for", "client", "scheme"),
    [
        ("10.0.0.2", b"192.0.2.7", "192.0.2.7", "wss"),
        ("::ffff:10.0.0.2", b"2001:db8::1", "2001:db8::1", "wss"),
        ("10.0.0.2", b"192.0.2.66, 192.0.2.7, 10.0.0.3", "192.0.2.7", "wss"),
        ("10.0.0.2", b"192.0.2.66, \xff", "10.0.0.2", "wss"),
        ("192.0.2.7", b"192.0.2.66", "192.0.2.7", "ws"),
    ],
)
async def test_only_a_trusted_proxy_is_believed(peer, forwarded_for, client, scheme, settings):
    settings.TRUSTED_PROXIES = [ip_network("10.0.0.0/8")]
    headers = [(b"x-forwarded-for", forwarded_for), (b"x-forwarded-proto", b"https")]
    seen = {}

    async def application(scope, receive, send):
        seen.update(scope)

    scope = {"type": "websocket", "scheme": "ws", "client": (peer, 1), "headers": headers}
    await ForwardingMiddleware(application)(scope, None, None)

    assert (seen["client"][0], seen["scheme"]) == (client, scheme)


def test_the_public_url_alone_makes_the_deployment_check_clean(tmp_path):
    done = LiveServer(tmp_path, PUBLIC).run("check", "--deploy", "--fail-level", "WARNING")

    assert done.returncode == 0, done.stderr


def test_a_public_site_speaks_https_to_all_but_a_probe(tmp_path):
    proxied = {"Host": "tales.example", "X-Forwarded-Proto": "https"}

    with LiveServer(tmp_path, PUBLIC) as server:
        page = server.request("GET", "/accounts/login/", headers=proxied)
        plain = server.request("GET", "/accounts/login/")
        foreign = server.request("GET", "/accounts/login/", headers=proxied | {"Host": "x.example"})
        probe = server.request("GET", "/healthz", headers={"Host": "10.1.2.3:8000"})

    assert (page.status, plain.status, foreign.status, probe.status) == (200, 301, 400, 200)
    assert "Secure" in page.headers["Set-Cookie"]
    assert page.headers["Strict-Transport-Security"].startswith("max-age=2592000")
    assert plain.headers["Location"] == "https://tales.example/accounts/login/"
    assert server.owner_link.startswith("https://tales.example/accounts/owner/")
