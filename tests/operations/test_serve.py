"""The real command, in processes of its own."""

import os
import signal
import socket
import sqlite3
import sys
import time
from contextlib import closing
from functools import partial
from threading import Event

import pytest

from tests.live_server import POLL_SECONDS, TIMEOUT_SECONDS, LiveServer
from tests.model_server import ModelServer, Reply

START_AND_DELETE_AN_ADVENTURE = """
from adventures.lifecycle import delete_adventure, start_adventure
delete_adventure(start_adventure(User.objects.create_user("ada"), premise="A heist."))
"""

needs_signals = pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with LiveServer(tmp_path_factory.mktemp("served")) as server:
        yield server


def read_refusal(process):
    assert process.returncode == 1
    [line] = process.stderr.replace("Preparing the database...\n", "").splitlines()
    return line


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(POLL_SECONDS)


def connect_to_database(server):
    return closing(sqlite3.connect(server.data_dir / "hearsay.sqlite3"))


def test_a_new_folder_is_served_with_an_owner_link_and_no_warning(server):
    page = server.request("GET", server.owner_link.removeprefix(server.url))

    assert "Create the owner" in page.text
    assert "WARNING" not in server.output
    assert "ERROR" not in server.output


def test_a_token_made_beside_the_server_reaches_the_sample_world(server):
    assert server.request("GET", "/api/v1/worlds/", token=server.token).json()["results"]


def test_the_server_runs_a_job_that_a_command_left_beside_it(server):
    command = server.run("shell", "--command", START_AND_DELETE_AN_ADVENTURE)
    assert command.returncode == 0, command.stderr

    with connect_to_database(server) as database:
        wait_until(lambda: not database.execute("SELECT 1 FROM adventures_adventure").fetchall())
        wait_until(lambda: not database.execute("SELECT 1 FROM turns_job").fetchall())


@pytest.mark.parametrize("name", ["css/base.css", "admin/css/base.css", "ninja/swagger-ui.css"])
def test_static_files_are_served_and_checked_on_every_use(server, name):
    first = server.request("GET", f"/static/{name}")
    again = server.request(
        "GET", f"/static/{name}", headers={"If-None-Match": first.headers["ETag"]}
    )

    assert (first.status, again.status) == (200, 304)
    assert "max-age=0" in first.headers["Cache-Control"]


@pytest.mark.parametrize("name", ["../manage.py", "%2e%2e/manage.py", "css", "%00", "nothing.css"])
def test_nothing_else_is_served_as_a_static_file(server, name):
    assert server.request("GET", f"/static/{name}").status == 404


def test_a_loopback_server_refuses_a_foreign_host_name(server):
    assert server.request("GET", "/healthz", headers={"Host": "rebound.example"}).status == 400


def test_a_second_server_on_the_same_data_is_refused(server):
    assert "already running" in read_refusal(server.run("serve", "--port", "0"))


def test_a_port_in_use_is_explained(server, tmp_path):
    second = LiveServer(tmp_path).skip_migrations().run("serve", "--port", str(server.port))

    assert f"Can't listen on 127.0.0.1:{server.port}" in read_refusal(second)


@needs_signals
def test_an_upgrade_waits_until_ctrl_c_has_stopped_the_server(tmp_path):
    # Tests that run in the background ignore Ctrl-C, and a server would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with LiveServer(tmp_path) as server:
        with connect_to_database(server) as database:
            database.executescript(
                "DROP TABLE django_session; DELETE FROM django_migrations WHERE app = 'sessions'"
            )

        assert "Stop the running server" in read_refusal(server.run("token", "ada", "--create"))

        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(TIMEOUT_SECONDS) == 0
        assert server.run("clearsessions").returncode == 0


@needs_signals
def test_a_task_that_never_ends_does_not_keep_the_server_from_stopping(tmp_path):
    command = [sys.executable, "-m", "tests.operations.busy_hearsay"]
    with LiveServer(tmp_path, command=command).skip_migrations() as server:
        wait_until(lambda: "Hanging" in server.output)

        assert server.stop() == 0
        assert "CRITICAL" not in server.output


def test_after_a_crash_a_repeated_request_gets_its_reply_at_once(tmp_path):
    with ModelServer() as model, LiveServer(tmp_path, model.environment()) as server:
        post = partial(server.request, "POST", token=server.token)
        adventure_id = post("/api/v1/adventures/", {"premise": "A heist."}).json()["id"]
        action = {"mode": "do", "text": "knock", "request_id": "r1"}
        knock = partial(post, f"/api/game/v1/adventures/{adventure_id}/actions", action)
        model.queue(Reply("The door", hold=Event()), "It opens.")
        assert knock(headers={"Prefer": "respond-async"}).status == 202
        wait_until(lambda: model.requests)

        server.kill()
        server.start()

        assert knock().json().get("text") == "It opens."


def test_help_makes_no_database(tmp_path):
    hearsay = LiveServer(tmp_path)

    assert "--admin" in hearsay.run("token", "--help").stdout
    assert not (hearsay.data_dir / "hearsay.sqlite3").exists()


def test_an_unusable_data_folder_is_explained(tmp_path):
    hearsay = LiveServer(tmp_path)
    hearsay.data_dir.write_text("A file, not a folder.")

    assert "Set HEARSAY_DATA_DIR" in read_refusal(hearsay.run("token", "ada"))


def test_a_damaged_database_is_explained_and_left_alone(tmp_path):
    hearsay = LiveServer(tmp_path)
    hearsay.data_dir.mkdir()
    damaged = hearsay.data_dir / "hearsay.sqlite3"
    damaged.write_text("Not a database.")

    assert "Can't open the database" in read_refusal(hearsay.run("token", "ada"))
    assert damaged.read_text() == "Not a database."


def test_an_unreachable_database_is_explained_without_its_password(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgres://ada:hunter2@127.0.0.1:{deaf.getsockname()[1]}/tales"
        refusal = read_refusal(LiveServer(tmp_path, {"DATABASE_URL": url}).run("token", "ada"))

    assert "Can't reach the database" in refusal
    assert "hunter2" not in refusal


@pytest.mark.parametrize("service", ["anthropic", "openai"])
def test_an_action_straight_after_the_start_gets_its_reply(tmp_path, service):
    with ModelServer() as model:
        server = LiveServer(tmp_path, model.environment(service)).skip_migrations()
        post = partial(server.request, "POST", token=server.token)
        with server:
            adventure_id = post("/api/v1/adventures/", {"premise": "A heist."}).json()["id"]
            action = {"mode": "do", "text": "knock"}
            answer = post(f"/api/game/v1/adventures/{adventure_id}/actions", action)

    assert answer.json().get("text") == "The story goes on."
    assert "ERROR" not in server.output
