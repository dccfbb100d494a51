import re
import shutil
import socket
from contextlib import suppress
from datetime import timedelta
from io import StringIO
from types import SimpleNamespace

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from operations import doctor
from operations.database import has_pending_migrations, hold_server_lock
from operations.doctor import Health
from tests import model_server
from tests.live_server import LiveServer
from turns.models import Job

pytestmark = pytest.mark.django_db


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def server(monkeypatch):
    """A model's server that lists its models for the right key."""

    def list_models(handler):
        handler.send_response(200 if "loopback-key" in str(handler.headers) else 401)
        handler.send_header("Content-Length", "0")
        handler.end_headers()

    monkeypatch.setattr(model_server._Handler, "do_GET", list_models, raising=False)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**10))
    with model_server.ModelServer() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


def examine(*arguments):
    output = StringIO()
    with suppress(CommandError):
        call_command("doctor", *arguments, stdout=output)
    return re.sub(" +", " ", output.getvalue())


def test_a_sound_site_passes_and_its_model_is_called_only_when_asked(server):
    with hold_server_lock("A server is running."):
        lines = examine().splitlines()

    parts = ("database", "broker", "worker", "model", "embedder", "disk")
    assert [line.split()[:2] for line in lines] == [["ok", part] for part in parts]
    assert not server.requests
    assert "ok model openai:scripted answered." in examine("--call-model")
    assert len(server.requests) == 1


def test_a_called_model_that_reasons_is_reported_as_it_would_play(server):
    def reason(received):
        has_room = received.body["max_tokens"] > 400
        return model_server.Reply(
            "Hi." * has_room, "done" if has_room else "length", reasoning="Hm."
        )

    server.default = reason
    assert "openai:scripted answered. It reasons before each reply" in examine("--call-model")

    server.default = model_server.Reply(ending="length", reasoning="Hm.")
    assert "FAILED model The model spent the whole reply on reasoning" in examine("--call-model")


def test_each_fault_is_named_with_its_remedy(server, monkeypatch, settings, closed_port, tmp_path):
    settings.REDIS_URL = f"redis://:hunter2@127.0.0.1:{closed_port}"
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    monkeypatch.setenv("HEARSAY_UPKEEP_MODEL", f"local:{tmp_path}")
    monkeypatch.setenv("HEARSAY_EMBEDDER", str(tmp_path))
    monkeypatch.setenv("HEARSAY_MULTILINGUAL_EMBEDDER", str(tmp_path))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**6))

    report = examine()

    remedies = dict(re.findall(r"FAILED (\w+) .*\n (.*)", report))
    assert "REDIS_URL" in remedies["broker"]
    assert remedies["worker"] == "Start `hearsay worker` and `hearsay beat`."
    assert "OPENAI_API_KEY" in remedies["model"]
    assert "HEARSAY_UPKEEP_MODEL" in remedies["upkeep"]
    assert "HEARSAY_EMBEDDER" in remedies["embedder"]
    assert "HEARSAY_MULTILINGUAL_EMBEDDER" in remedies["languages"]
    assert "Make room" in remedies["disk"]
    assert "hunter2" not in report


def test_an_older_or_newer_database_is_reported_and_left_alone(server):
    recorder = MigrationRecorder(connection)

    recorder.record_unapplied("metrics", "0001_initial")
    assert "FAILED database The database has migrations pending." in examine()
    assert has_pending_migrations()

    recorder.record_applied("metrics", "9999_later")
    assert "FAILED database The database is newer" in examine()


def test_upkeep_that_lags_is_a_warning(game):
    game.do("knock")
    Job.objects.update(due_at=timezone.now() - timedelta(hours=1))

    with hold_server_lock("A server is running."):
        finding = doctor.check_worker()

    assert finding.health is Health.WARNING
    assert "minutes behind" in finding.fact


def test_with_no_database_the_rest_is_still_checked(tmp_path, closed_port):
    env = {
        "DATABASE_URL": f"postgres://ada:hunter2@127.0.0.1:{closed_port}/tales",
        "HEARSAY_MODEL": "openai:any",
        "OPENAI_BASE_URL": f"http://127.0.0.1:{closed_port}/v1",
    }

    done = LiveServer(tmp_path, env).run("doctor")

    assert done.returncode == 1
    assert "To mend: database, model" in done.stderr
    assert "Start PostgreSQL" in done.stdout
    assert "MB are free" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr
