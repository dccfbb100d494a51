"""Celery's worker and its clock, as threads of the web process."""

from threading import Thread

from celery.beat import Scheduler, Service

from config.celery import app

WORKER_THREADS = 2


def start_upkeep() -> None:
    """Run tasks until the process ends. Each scheduled task runs now, then on its schedule."""
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=WORKER_THREADS,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    clock = Service(app, scheduler_cls=Scheduler)
    for entry in app.conf.beat_schedule.values():
        app.send_task(entry["task"])
    app.send_task("memory.resume_indexing")
    # Jobs live in the database, so these threads hold nothing that must be saved at exit.
    Thread(target=worker.start, name="upkeep", daemon=True).start()
    Thread(target=clock.start, name="upkeep-clock", daemon=True).start()
