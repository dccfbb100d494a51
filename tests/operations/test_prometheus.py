from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from accounts.models import User
from accounts.tokens import issue_token
from adventures.models import Adventure
from inference.backends.base import Ended
from inference.calls import TRIAL, collect
from inference.guard import GuardedModel
from inference.interface import Chunk, Failure, ModelError
from metrics import tallies
from metrics.models import Tally
from metrics.series import MODEL_SECONDS, TURN_SECONDS
from tests.game import Caller
from turns.models import Job, ModelCall


@pytest.fixture(autouse=True)
def forget_other_tests():
    tallies._unsaved.clear()


@pytest.fixture
def scrape(transactional_db):
    owner = Caller(is_superuser=True)

    def read(name, **labels):
        response = owner.send("GET", "/metrics")
        families = text_string_to_metric_families(response.text)
        samples = (sample for family in families for sample in family.samples)
        [found] = (s for s in samples if s.name == name and labels.items() <= s.labels.items())
        return found.value

    return read


def test_only_an_owners_unlimited_token_reads_the_metrics(db):
    owner, creator = User.objects.create_superuser("ada"), Caller().user
    tokens = ["", "hs_wrong", issue_token(creator), issue_token(owner, play_only=True)]

    answers = [
        Client().get("/metrics", headers={"Authorization": f"Bearer {token}"}).status_code
        for token in [*tokens, issue_token(owner)]
    ]

    assert answers == [401, 401, 403, 403, 200]


def test_turns_and_tokens_are_counted_and_stay_counted(game, scrape):
    game.do("knock")
    game.do("knock again")
    game.model.queue(ModelError(Failure.TIMEOUT, "Silence."))
    game.post("actions", mode="do", text="wait")
    ModelCall.objects.all().delete()

    assert scrape("hearsay_turn_seconds_count", outcome="done") == 2
    assert scrape("hearsay_turn_seconds_count", outcome="timeout") == 1
    assert scrape("hearsay_tokens_total", model="scripted", kind="input") == 200
    assert scrape("hearsay_tokens_total", model="scripted", kind="output") == 20


async def test_a_model_call_is_timed_however_it_ends(monkeypatch):
    class Backend:
        name = "stand-in"

        def __init__(self, text):
            self.text = text

        async def generate(self, request):
            yield Chunk(self.text)
            yield Ended()

    seen = []
    monkeypatch.setattr(
        type(MODEL_SECONDS), "observe", lambda _, time, *labels: seen.append(labels)
    )
    for text in ("Hello.", ""):
        with suppress(ModelError):
            await collect(GuardedModel(Backend(text)), TRIAL)
    stream = GuardedModel(Backend("Hello there.")).stream(TRIAL)
    await anext(stream)
    await stream.aclose()

    assert seen == [("stand-in", outcome) for outcome in ("done", "empty_reply", "stopped")]


def test_shares_add_up_and_outlast_a_database_that_is_down(scrape, monkeypatch):
    def fail(**names):
        raise OperationalError

    TURN_SECONDS.observe(0.5, "done")
    tallies.save()
    TURN_SECONDS.observe(3, "done")
    with monkeypatch.context() as patch:
        patch.setattr(Tally.objects, "get_or_create", fail)
        tallies.save()
    TURN_SECONDS.observe(1000, "done")

    buckets = [
        scrape("hearsay_turn_seconds_bucket", le=le) for le in ("0.25", "0.5", "4.0", "+Inf")
    ]
    assert buckets == [0, 1, 2, 3]
    assert scrape("hearsay_turn_seconds_sum") == 1003.5


def test_the_oldest_job_is_one_that_is_due_and_not_given_up(game, scrape):
    Job.objects.all().delete()
    assert scrape("hearsay_oldest_job_age_seconds") == 0

    for hours, failed in ((1, False), (9, True), (-9, False)):
        due_at = timezone.now() - timedelta(hours=hours)
        Adventure.objects.get().jobs.create(kind="x", subject=hours, due_at=due_at, failed=failed)

    assert 3600 <= scrape("hearsay_oldest_job_age_seconds") < 7200
    assert scrape("hearsay_jobs", state="due") == scrape("hearsay_jobs", state="failed") == 1
