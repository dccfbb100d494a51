from contextlib import suppress
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from memory import upkeep_model as memory_upkeep_model
from tests.game import in_thread
from turns import job_priority, jobs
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


@pytest.mark.parametrize(
    "recover",
    [
        jobs.release_all,
        lambda: Job.objects.exclude(worker=None).update(leased_until=timezone.now()),
    ],
    ids=["restart", "lease ends"],
)
def test_a_job_that_kills_its_worker_is_given_up_and_takes_no_other_along(game, enqueue, recover):
    runs = []

    def handle(subject):
        runs.append(subject)
        if subject == "1":
            raise SystemExit

    enqueue(handle)
    jobs.enqueue(game.id, "test", 2)
    for _ in range(jobs.FAILURES_ALLOWED + 3):
        jobs.enqueue(game.id, "test", 1)
        with suppress(SystemExit):
            jobs.run_batch(list(jobs.get_due_jobs().filter(kind="test").order_by("subject")))
        recover()
    game.run_upkeep()

    assert (runs.count("1"), runs.count("2")) == (jobs.FAILURES_ALLOWED, 1)
    assert Job.objects.get(kind="test", failed=True).error == jobs.WORKER_DIED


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


@pytest.fixture
def run_together(game, monkeypatch):
    """Ask for a job of each kind in one transaction, and deliver the messages that this sends."""

    def run(**handlers):
        woken = []
        monkeypatch.setattr(jobs, "wake", woken.append)
        monkeypatch.setattr(jobs, "_handlers", jobs._handlers | handlers)
        with jobs.together():
            for kind in handlers:
                jobs.enqueue(game.id, kind, 1)
        [job_id] = woken
        job_priority.run_lane(job_id)

    game.run_upkeep()
    return run


def test_one_message_does_all_of_a_turns_jobs_and_a_failure_backs_off_alone(run_together):
    ran = []

    run_together(first=ran.append, failing=lambda subject: 1 / 0, last=ran.append)

    assert ran == ["1", "1"]
    assert list(Job.objects.values_list("kind", "failures", "worker")) == [("failing", 1, None)]


def test_a_wake_up_takes_along_the_jobs_in_their_head_start(game, run_together, monkeypatch):
    ran = []
    monkeypatch.setitem(jobs._handlers, "action", ran.append)
    jobs.enqueue(game.id, "action", 2, wake_worker=False)

    run_together(reply=ran.append)

    assert ran == ["1", "2"]


def test_work_asked_for_before_its_turn_in_the_batch_runs_once(game, run_together):
    ran = []

    run_together(gossip=lambda subject: jobs.enqueue(game.id, "index", 1), index=ran.append)

    assert ran == ["1"]
    assert not Job.objects.exists()


def test_a_job_that_waits_for_a_model_holds_up_no_other(game, run_together, upkeep_model):
    free = []

    def answer(request):
        free.extend(in_thread(lambda: [job.kind for job in jobs.get_due_jobs()]))
        return "Hm."

    def gossip(subject):
        memory_upkeep_model.ask(game.id, "gossip", "Retell it.", "News.", max_tokens=9)

    upkeep_model.default = answer
    run_together(gossip=gossip, index=lambda subject: None)

    assert free == ["index"]
    assert not Job.objects.exists()


def test_actions_that_nobody_answers_do_not_put_their_upkeep_off(game):
    jobs.enqueue(game.id, "test", 1, wake_worker=False)
    first = Job.objects.get(kind="test")

    jobs.enqueue(game.id, "test", 1, wake_worker=False)

    assert Job.objects.get(kind="test").due_at == first.due_at


def test_a_batch_that_runs_late_gives_up_its_other_jobs_but_not_the_last(game, monkeypatch):
    ran = []
    game.run_upkeep()
    monkeypatch.setattr(jobs, "BATCH_SECONDS", -1)
    monkeypatch.setattr(jobs, "_handlers", {"index": ran.append})
    for kind in ("index", "summarize"):
        jobs.enqueue(game.id, kind, kind)

    jobs.run_batch(list(jobs.get_due_jobs()))

    assert ran == ["index"]
    assert [job.kind for job in jobs.get_due_jobs()] == ["summarize"]
