"""A database that is down or full for a while."""

import threading
from datetime import timedelta

import pytest
from django.db import InterfaceError, InternalError, OperationalError
from django.db.models import QuerySet
from django.test import Client
from django.utils import timezone

from adventures.play import turn
from tests.cluster.services import wait_until
from turns import jobs
from turns.models import Attempt, Job
from turns.replies import attempts, runner


@pytest.fixture
def fail_once(monkeypatch):
    def fail_once(owner, name, error=OperationalError):
        def fail(*args, **kwargs):
            monkeypatch.setattr(owner, name, real)
            raise error("database or disk is full")

        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, fail)

    return fail_once


@pytest.mark.parametrize("error", [OperationalError, InternalError, InterfaceError])
def test_an_action_that_cannot_be_stored_says_when_to_try_again(game, fail_once, error):
    fail_once(turn, "submit_action", error)
    client = Client(raise_request_exception=False, headers=game.caller.headers)

    answer = client.post(game.url + "actions", {"mode": "do", "text": "dig"}, "application/json")

    assert (answer.status_code, answer.json()["code"]) == (503, "no_database")
    assert answer["Retry-After"] == "5"


async def test_a_reply_that_cannot_be_stored_frees_its_conversation_afterwards(monkeypatch):
    tries = []

    def fail(attempt, failure):
        tries.append(failure.code)
        if len(tries) == 1:
            raise OperationalError

    async def write(attempt, live):
        raise InternalError

    attempt = Attempt(pk=1)
    live = runner.LiveReply(attempt)
    monkeypatch.setattr(runner, "HEARTBEAT_SECONDS", 0.01)
    monkeypatch.setitem(runner._writing, attempt.pk, None)
    monkeypatch.setattr(attempts, "is_next", bool)
    monkeypatch.setattr(attempts, "keep_lease", bool)
    monkeypatch.setattr(attempts, "fail", fail)

    await runner._write(attempt, live, write)

    assert tries == ["no_database", "no_database"]


def abandon_reply(game, *, seconds_left):
    game.do("dig")
    lease = timezone.now() + timedelta(seconds=seconds_left)
    Attempt.objects.update(status=Attempt.Status.WRITING, leased_until=lease)
    return Attempt.objects.get()


def test_a_replys_lease_is_renewed_at_the_next_try(game, fail_once):
    attempt = abandon_reply(game, seconds_left=5)
    old_lease = attempt.leased_until
    fail_once(QuerySet, "update")

    with pytest.raises(OperationalError):
        attempts.keep_lease(attempt)
    attempts.keep_lease(attempt)

    assert Attempt.objects.get().leased_until > old_lease


def test_a_jobs_lease_is_renewed_at_the_next_try(game, fail_once, monkeypatch):
    renewed = threading.Event()

    def work(subject):
        old_lease = Job.objects.get(kind="test").leased_until
        fail_once(QuerySet, "update")
        wait_until(lambda: Job.objects.get(kind="test").leased_until > old_lease, 20)
        renewed.set()

    monkeypatch.setattr(jobs, "LEASE", timedelta(seconds=0.3))
    jobs._start_renewing.cache_clear()
    monkeypatch.setitem(jobs._handlers, "test", work)
    jobs.enqueue(game.id, "test", 1)

    jobs.run(Job.objects.get(kind="test").pk)

    assert renewed.is_set()


def test_an_abandoned_reply_ends_without_the_sweep(game):
    abandon_reply(game, seconds_left=-1)

    assert game.status["writing"] is None
