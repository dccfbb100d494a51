from tests.cluster.services import wait_until
from tests.cluster.village import Village, stall_an_import
from tests.live_server import LiveServer
from tests.model_server import ModelServer
from turns import job_priority, jobs
from turns.models import Job


def test_a_huge_import_starves_no_live_adventure_in_one_process(tmp_path):
    with ModelServer() as model, LiveServer(tmp_path, model.environment()) as server:
        village = Village(server, server.token)
        with stall_an_import(server, server.token, model) as list_stalled:
            village.whisper("I took the ledger.")

            wait_until(lambda: village.read_rumors("ilse") and not village.count_jobs())

            assert not any(call.ended_at for call in list_stalled())


def test_a_full_slow_lane_holds_up_neither_other_adventures_nor_urgent_jobs(
    start_game, monkeypatch
):
    imported, live, ran = start_game(), start_game(), []
    Job.objects.all().delete()
    monkeypatch.setattr(jobs, "bulky_kinds", {"bulky"})
    monkeypatch.setattr(jobs, "urgent_kinds", {"urgent"})

    def work_meanwhile(subject):
        for job in Job.objects.exclude(kind="bulky").order_by("subject"):
            job_priority.run_lane(job.pk)
        ran.append(subject)

    handlers = {"bulky": work_meanwhile, "plain": ran.append, "urgent": ran.append}
    monkeypatch.setattr(jobs, "_handlers", handlers)
    jobs.enqueue(imported.id, "bulky", "import")
    jobs.enqueue(imported.id, "plain", "its summary")
    jobs.enqueue(imported.id, "urgent", "its rumor")
    jobs.enqueue(live.id, "plain", "live summary")

    job_priority.run_lane(Job.objects.get(kind="bulky").pk)

    assert ran == ["its rumor", "live summary", "import"]
    assert Job.objects.get(pk__in=job_priority.FAST.list_due_ids(limit=9)).subject == "its summary"
