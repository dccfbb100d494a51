"""Each failure here carries a marker where a story or a secret would be."""

import json
import logging
import socket
import sqlite3
import ssl
import sys
import threading
import traceback
from contextlib import closing
from functools import partial
from io import StringIO

import pytest
from celery.signals import setup_logging
from django.test import Client
from pydantic import BaseModel

from accounts import invitations
from accounts.models import User
from config.celery import app
from config.logs.formatters import JsonLines, TextLines
from config.logs.redaction import describe_error
from inference.backends.failures import explain_rejection
from inference.endpoints import Endpoint
from inference.interface import Failure, ModelError
from memory import upkeep_model as memory_upkeep_model
from operations.cli import capture_stray_errors
from tests.data_template import DATABASE
from tests.game import in_thread
from tests.live_server import LiveServer
from tests.model_server import ModelServer
from turns import job_priority, jobs
from turns.models import Turn

MARKER = "zzmarker"


@pytest.fixture
def read_log():
    """Check that the marker would have been logged and is in neither format. Return the JSON."""
    handlers = [logging.StreamHandler(StringIO()) for _ in range(3)]
    for handler, kind in zip(handlers, (JsonLines, TextLines, logging.Formatter), strict=True):
        handler.setFormatter(kind())
        logging.root.addHandler(handler)

    def read():
        structured, readable, unredacted = (handler.stream.getvalue() for handler in handlers)
        assert MARKER in unredacted
        assert MARKER not in structured + readable
        return [json.loads(line) for line in structured.splitlines()]

    yield read
    for handler in handlers:
        logging.root.removeHandler(handler)


def crash(*arguments):
    raise ValueError(MARKER)


def test_a_crashed_page_is_logged_by_its_route_and_not_its_address(read_log, monkeypatch, db):
    monkeypatch.setattr(invitations, "find_invitation", crash)

    Client(raise_request_exception=False).get(f"/accounts/invitation/{MARKER}/?q={MARKER}")

    [record] = read_log()
    assert record["route"] == "GET /accounts/invitation/<slug:secret>/"
    assert (record["level"], record["status"], record["error"]) == ("ERROR", 500, "ValueError")
    assert "in crash" in record["traceback"]
    assert record["message"] == "Answered 500 Internal Server Error"
    assert record["place"].startswith("accounts.")


def test_a_real_servers_500s_say_what_failed_and_where(tmp_path):
    with ModelServer() as model, LiveServer(tmp_path, model.environment()) as server:
        post = partial(server.request, "POST", token=server.token)
        adventure_id = post("/api/v1/adventures/", {"premise": MARKER}).json()["id"]

        def break_database(received):
            with closing(sqlite3.connect(server.data_dir / DATABASE, timeout=30)) as database:
                database.execute(f"DROP TABLE {Turn._meta.db_table}")
            return MARKER

        model.queue(break_database)
        action = {"mode": "do", "text": MARKER}
        for _ in range(2):
            assert post(f"/api/game/v1/adventures/{adventure_id}/actions", action).status >= 500

    records = [json.loads(line) for line in server.output.splitlines() if line.startswith("{")]
    [reply] = [record for record in records if record["message"] == "A reply failed"]
    answers = [record for record in records if record["logger"] == "django.request"]
    assert reply["error"].endswith("OperationalError: no such table: turns_turn")
    assert reply["place"].startswith(("turns.", "adventures."))
    assert all(answer["message"].startswith("Answered 50") for answer in answers)
    assert [answer["route"].rpartition("/")[2] for answer in answers] == ["actions", "actions"]
    assert MARKER not in server.output
    assert "[withheld]" not in server.output


def test_a_database_error_in_a_reply_keeps_its_code_and_loses_its_row(read_log, game):
    def clash():
        try:
            User.objects.bulk_create([User(username=MARKER), User(username=MARKER)])
        except Exception as error:
            error.add_note(MARKER)  # SQLite, unlike PostgreSQL, doesn't quote the row.
            return error

    game.model.queue(in_thread(clash))
    game.post("actions", mode="do", text=MARKER)

    [record] = [record for record in read_log() if record["message"] == "A reply failed"]
    assert record["error"] == "django.db.utils.IntegrityError"
    assert any(code in record["traceback"] for code in ("SQLITE_CONSTRAINT_UNIQUE", "23505"))


def test_a_job_that_fails_validation_is_logged_without_its_input(read_log, game, monkeypatch):
    class Mood(BaseModel):
        strength: int

    monkeypatch.setitem(jobs._handlers, "feel", lambda subject: Mood(strength=MARKER))
    jobs.enqueue(game.id, "feel", 7)
    jobs.run(jobs.get_due_jobs().get(kind="feel").pk)

    [record] = read_log()
    assert record["message"] == "Job feel 7 failed"
    assert record["error"].endswith("ValidationError: Mood, int_parsing")


def test_a_model_that_echoes_its_prompt_is_not_quoted(read_log, game, upkeep_model):
    upkeep_model.queue(explain_rejection(Endpoint("http://127.0.0.1"), 400, MARKER, {}))

    memory_upkeep_model.ask(game.id, "summary", "Summarize.", MARKER, max_tokens=9)

    [record] = read_log()
    assert record["message"].endswith("The model's server refused the request (error 400)")


@pytest.mark.parametrize("status", [200, 403, 404, 429, 500])
def test_a_servers_words_reach_the_player_and_not_the_log(read_log, game, status):
    game.model.queue(explain_rejection(Endpoint("http://127.0.0.1"), status, MARKER, {}))

    answer = game.post("actions", mode="do", text="knock")

    assert MARKER in answer.json()["detail"]
    assert any("A reply's model failed" in record["message"] for record in read_log())


def test_a_reply_whose_model_fails_is_logged_with_its_cause(read_log, game):
    game.model.queue(explain_rejection(Endpoint("http://127.0.0.1"), 400, MARKER, {}))

    game.post("actions", mode="do", text=MARKER)

    [record] = [record for record in read_log() if "A reply's model failed" in record["message"]]
    assert record["message"].endswith("The model's server refused the request (error 400)")


def test_celery_keeps_our_handler_and_names_a_task_without_its_error(read_log, monkeypatch):
    monkeypatch.setattr(job_priority, "run_lane", crash)
    app.loader.import_default_modules()

    app.tasks["turns.run_job"].apply([MARKER])

    [record] = read_log()
    assert record["message"].startswith("Task turns.run_job[")
    assert record["error"] == "ValueError"
    assert setup_logging.has_listeners()


def test_what_libraries_put_into_a_message_is_withheld(read_log):
    log = logging.getLogger("library").error
    try:
        raise ExceptionGroup(MARKER, [KeyError(MARKER), OSError(28, MARKER, MARKER)])
    except ExceptionGroup as error:
        log(traceback.format_exc())
        log(error, exc_info=True)
    log("Killed %r after %d s", f"<WebRequest uri=/?q={MARKER}>", 10)
    log(f"Task exception was never retrieved\nfuture: <Task exception=KeyError('{MARKER}')>")
    logging.getLogger("py.warnings").warning(f"a.py:3: UserWarning: {MARKER}")
    logging.getLogger("turns").error("%s at redis://:%s@db", f"hs_{MARKER * 5}", MARKER)

    records = read_log()
    assert "OSError: No space left on device" in records[1]["traceback"]
    assert [record["message"] for record in records[2:]] == [
        "Killed '[withheld]' after 10 s",
        "Task exception was never retrieved",
        "a.py:3: UserWarning",
        "[withheld] at redis://[withheld]@db",
    ]


def test_a_thread_that_dies_is_logged_too(read_log, monkeypatch):
    for owner, hook in ((sys, "excepthook"), (sys, "unraisablehook"), (threading, "excepthook")):
        monkeypatch.setattr(owner, hook, getattr(owner, hook))
    monkeypatch.setattr(logging, "captureWarnings", lambda capture: None)
    capture_stray_errors()

    thread = threading.Thread(target=crash)
    thread.start()
    thread.join()

    assert [record["error"] for record in read_log()] == ["ValueError"]


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        (ModelError(Failure.UNAVAILABLE, "It could not be loaded: no memory."), "no memory."),
        (ssl.SSLCertVerificationError(1, "certificate verify failed"), "certificate verify failed"),
        (socket.gaierror(8, "nodename not known"), "nodename not known"),
        (TypeError("'NoneType' object is not subscriptable"), "is not subscriptable"),
        (IndexError("list index out of range"), "out of range"),
        (TypeError(f"f() got an unexpected keyword argument '{MARKER}'"), "TypeError"),
        (sqlite3.OperationalError(f"no such column: {MARKER}"), "OperationalError"),
    ],
)
def test_a_cause_that_holds_no_story_is_kept(error, ending):
    assert describe_error(error).endswith(ending)


def test_a_traceback_on_a_terminal_says_how_to_see_what_was_left_out():
    record = logging.makeLogRecord({"name": "turns", "exc_info": (KeyError, KeyError(), None)})

    assert "HEARSAY_LOG_FORMAT=unredacted" in TextLines().format(record)
