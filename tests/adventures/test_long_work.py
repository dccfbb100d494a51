"""Forks, imports, erasures and their like leave play its threads."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client

from adventures.saves import forks
from api.game import memories
from exchange import exporting, importing
from moderation.erasure import services
from moderation.identity import account_links
from tests.cluster.services import wait_until
from tests.game import PATIENCE_SECONDS, in_thread
from turns import limits
from turns.database import DATABASE_THREADS, LONG_WORK_THREADS, long_work
from turns.errors import Conflict

CALLERS = DATABASE_THREADS + 1
CODE = "HSY-7KQ4-M9XD"


def fork(game):
    return game.post("fork")


def erase(game):
    return game.caller.send("DELETE", game.url + "players/ana")


def link(game):
    return game.post("npcs/marta/chat", player_id="ana", text=CODE)


def link_as_openai(game):
    body = {"model": f"marta@{game.id}", "messages": [{"role": "user", "content": CODE}]}
    return game.caller.send("POST", "/v1/chat/completions", body)


def unlink(game):
    return game.caller.send("DELETE", game.url + "links/ana")


def observe_many(game):
    return game.post("npcs/marta/observe", events=[{"speaker": "Ode", "text": "Rain."}] * 100)


def upload(game):
    file = SimpleUploadedFile("story.txt", b"Once upon a time.")
    return Client().post("/api/v1/imports/", {"file": file}, headers=game.caller.headers)


def export(game):
    return game.caller.send("GET", game.resource + "exports/archive/")


# For each request, a step of its long work.
STEPS = {
    fork: (forks, "_get_turns_until"),
    erase: (services, "Footprint"),
    link: (account_links, "redeem_code"),
    link_as_openai: (account_links, "redeem_code"),
    unlink: (account_links, "unlink"),
    observe_many: (memories, "observe"),
    upload: (importing, "_import_upload"),
    export: (exporting, "write_archive"),
}


@contextmanager
def hold_long_work(game, ask, monkeypatch):
    """Send more requests than play has threads, and yield a list of those that have begun."""
    admitted, begun, released = [], [], threading.Event()

    def hold(*args, **kwargs):
        begun.append(args)
        released.wait()
        raise Conflict("Held.")

    def send():
        try:
            return ask(game).status_code
        finally:
            connection.close()

    monkeypatch.setattr(*STEPS[ask], hold)
    monkeypatch.setattr(limits, "admit_call", admitted.append)
    with ThreadPoolExecutor(CALLERS) as pool:
        answers = [pool.submit(send) for _ in range(CALLERS)]
        try:
            wait_until(
                lambda: len(admitted) == CALLERS and len(begun) >= LONG_WORK_THREADS,
                PATIENCE_SECONDS,
            )
            yield begun
        finally:
            released.set()
    assert [each.result() for each in answers] == [409] * CALLERS


@pytest.mark.parametrize("ask", STEPS)
def test_play_goes_on_while_long_work_runs_and_waits(game, ask, monkeypatch):
    game.add_npc("marta")
    game.chat("marta", "Hello.", player_id="ana")

    with hold_long_work(game, ask, monkeypatch) as begun:
        reply = in_thread(lambda: game.do("dig", reply="You dig."))

        assert reply["text"] == "You dig."
        assert len(begun) == LONG_WORK_THREADS


def test_a_games_larger_calls_do_not_wait_for_long_work(game, monkeypatch):
    game.add_npc("marta")

    with hold_long_work(game, fork, monkeypatch):
        assert in_thread(lambda: observe_many(game)).status_code == 200
        assert in_thread(lambda: link(game)).status_code == 400


def test_long_work_inside_a_transaction_does_not_wait_with_its_locks(game, monkeypatch):
    @transaction.atomic
    @long_work()
    def work():
        return "done"

    with hold_long_work(game, fork, monkeypatch):
        assert in_thread(work) == "done"
