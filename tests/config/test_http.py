import pytest
from channels.generic.websocket import AsyncWebsocketConsumer
from channels.testing import WebsocketCommunicator
from django.db import OperationalError, connection
from django.test import Client
from django.urls import reverse

from config.socket_auth import SameOriginMiddleware, SocketAuthMiddleware

pytestmark = pytest.mark.django_db


def break_database(*arguments):
    raise OperationalError("gone")


def test_health_needs_no_token_and_follows_the_database(client):
    assert client.get("/healthz").status_code == 200

    with connection.execute_wrapper(break_database):
        assert client.get("/healthz").status_code == 503


def test_the_admin_allows_what_its_theme_needs_but_no_inline_or_foreign_script(client):
    policy = client.get("/admin/login/")["Content-Security-Policy"].split("; ")

    assert {"default-src 'self'", "script-src 'self' 'unsafe-eval'"} <= set(policy)


@pytest.mark.parametrize("path", ["/accounts/login/", "/nowhere"])
def test_pages_allow_no_inline_or_foreign_code(client, path):
    policy = client.get(path)["Content-Security-Policy"].split("; ")

    assert {"default-src 'self'", "script-src 'self'", "style-src 'self'"} <= set(policy)
    assert "frame-ancestors 'none'" in policy


@pytest.mark.parametrize("method", ["get", "post"])
@pytest.mark.parametrize("path", ["/api/nowhere", "/api/v1/nowhere/", "/api/game/v1/nowhere"])
def test_an_unknown_api_address_answers_with_a_problem(method, path):
    response = getattr(Client(enforce_csrf_checks=True), method)(path)

    assert response["Content-Type"] == "application/problem+json"
    assert response.status_code == response.json()["status"] == 404


def test_a_missing_slash_is_added_without_turning_a_post_into_a_get(client):
    response = client.post("/api/v1/worlds?page_size=1")

    assert (response.status_code, response["Location"]) == (308, "/api/v1/worlds/?page_size=1")


def test_an_unknown_page_leads_back_to_the_library(client):
    response = client.get("/nowhere")

    assert response.status_code == 404
    assert "Back to the library" in response.text


def test_a_stale_form_says_what_to_do():
    response = Client(enforce_csrf_checks=True).post(reverse("login"))

    assert response.status_code == 403
    assert "reload" in response.text


@pytest.mark.parametrize(("error", "status"), [(RuntimeError, 500), (OperationalError, 503)])
def test_a_crash_shows_a_plain_page_and_logs_the_traceback(caplog, error, status):
    def fail(*arguments):
        raise error("gone")

    with connection.execute_wrapper(fail):
        response = Client(raise_request_exception=False).get(reverse("login"))

    assert response.status_code == status
    assert ("Something went wrong" in response.text) == (status == 500)
    assert error.__name__ not in response.text
    assert f"{error.__name__}: gone" in caplog.text


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    ("origin", "host", "is_welcome"),
    [
        (b"http://localhost:8000", b"localhost:8000", True),
        (b"https://localhost", b"localhost", True),
        (b"http://localhost:9000", b"localhost:8000", False),
        (b"http://elsewhere.example", b"localhost:8000", False),
        (b"http://rebound.example", b"rebound.example", False),
        (b"null", b"localhost:8000", False),
        (b"\xff", b"localhost:8000", False),
        (b"", b"localhost:8000", False),
    ],
)
async def test_a_socket_opens_only_from_this_sites_pages(origin, host, is_welcome):
    application = SameOriginMiddleware(AsyncWebsocketConsumer.as_asgi())
    socket = WebsocketCommunicator(application, "/", [(b"origin", origin), (b"host", host)])

    connected, _ = await socket.connect(timeout=10)
    await socket.disconnect(timeout=10)

    assert connected == is_welcome


@pytest.mark.parametrize(
    "path", ["/", "/admin/", "/api/v1/worlds/", "/api/game/v1/x", "/v1/models"]
)
def test_a_refused_host_is_told_which_setting_allows_it(client, path):
    response = client.get(path, headers={"Host": "host.docker.internal:8000"})

    assert response.status_code == 400
    said = response.json()["error"]["message"] if path == "/v1/models" else response.text
    assert "HEARSAY_ALLOWED_HOSTS" in said


async def test_a_socket_to_a_refused_host_is_explained_in_the_log(caplog):
    application = SocketAuthMiddleware(AsyncWebsocketConsumer.as_asgi())
    socket = WebsocketCommunicator(application, "/", [(b"host", b"host.docker.internal")])

    await socket.connect(timeout=10)
    await socket.disconnect(timeout=10)

    assert "HEARSAY_ALLOWED_HOSTS" in caplog.text
