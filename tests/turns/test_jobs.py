from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from turns import jobs
from turns.models import Job
from turns.tasks import sweep


@pytest.fixture
def enqueue(game, monkeypatch):
    def enqueue(handler):
        monkeypatch.setitem(jobs._handlers, "test", handler)
        jobs.enqueue(game.id, "test", 1)
        return Job.objects.get(kind="test")

    game.run_upkeep()
    return enqueue


def test_a_repeated_message_runs_the_job_once(enqueue):
    runs = []
    job = enqueue(runs.append)

    jobs.run(job.pk)
    jobs.run(job.pk)

    assert runs == ["1"]


def test_work_asked_for_during_a_run_gets_another(game, enqueue):
    runs = []

    def handle(subject):
        runs.append(subject)
        if len(runs) == 1:
            jobs.enqueue(game.id, "test", 1)

    enqueue(handle)
    game.run_upkeep()

    assert len(runs) == 2


def test_a_job_whose_worker_died_is_sent_again(enqueue, monkeypatch):
    job = enqueue(lambda subject: None)
    woken = []
    monkeypatch.setattr(jobs, "wake", woken.append)

    Job.objects.update(leased_until=timezone.now() + timedelta(seconds=10))
    sweep()
    assert woken == []

    Job.objects.update(leased_until=timezone.now() - timedelta(seconds=1))
    sweep()
    assert woken == [job.pk]


def test_work_that_wakes_no_worker_gives_the_reply_a_head_start(game):
    game.run_upkeep()
    before = timezone.now()

    jobs.enqueue(game.id, "test", 1, wake_worker=False)
    assert Job.objects.get(kind="test").due_at >= before + jobs.HEAD_START

    jobs.end_head_start(game.id)
    assert jobs.get_due_jobs().filter(kind="test").exists()


def test_a_server_that_starts_alone_waits_for_no_lease(enqueue):
    job = enqueue(lambda subject: None)
    Job.objects.update(worker=uuid4(), leased_until=timezone.now() + jobs.LEASE)

    jobs.release_all()

    assert list(jobs.get_due_jobs()) == [job]


def test_a_job_that_keeps_failing_shows_in_the_admin(game, enqueue, admin_client):
    enqueue(lambda subject: 1 / 0)

    game.run_upkeep()
    assert jobs.count_jobs(game.id) == {"pending": 1, "failed": 0}
    for _ in range(jobs.FAILURES_ALLOWED):
        game.run_upkeep()

    assert jobs.count_jobs(game.id) == {"pending": 0, "failed": 1}
    assert b"division by zero" in admin_client.get("/admin/desk/jobs/").content


def test_an_idle_sweep_writes_nothing(game):
    with CaptureQueriesContext(connection) as queries:
        sweep()

    assert all(query["sql"].startswith("SELECT") for query in queries)
