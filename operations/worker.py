"""Run Celery's worker and beat: as threads of the web process, or as processes of a cluster."""

import logging
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from threading import Thread, Timer

from celery.app import app_or_default
from celery.beat import Scheduler, Service
from django.conf import settings
from django.core.management import CommandError
from django.core.management.base import OutputWrapper

from operations.database import serve_database
from operations.process_registry import Role
from turns import job_priority, jobs

THREADS_IN_ONE_PROCESS = 3
# Beyond those for jobs, so that the sweep and the tick never wait behind a slow model.
SPARE_THREADS = 2
SHUTDOWN_GRACE_SECONDS = 3

# The app of `config.celery`, which became the default when Django started.
app = app_or_default()


def start_upkeep() -> None:
    """Run tasks until the process ends, or in a cluster leave them to its workers."""
    # The modules of tasks also hold receivers.
    app.loader.import_default_modules()
    if not settings.REDIS_URL:
        start_worker(THREADS_IN_ONE_PROCESS)
        start_beat()


def start_worker(threads: int) -> Thread:
    job_priority.divide_threads(threads)
    worker = app.WorkController(
        pool_cls="threads",
        concurrency=threads + SPARE_THREADS,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    jobs.send_task("memory.resume_indexing")
    return _start_thread("upkeep", worker.start)


def start_beat() -> Thread:
    """Send each scheduled task now, and then on its schedule."""
    for entry in app.conf.beat_schedule.values():
        jobs.send_task(entry["task"])
    return _start_thread("upkeep-clock", Service(app, scheduler_cls=Scheduler).start)


def run_in_cluster(role: Role, start: Callable[[], Thread], stdout: OutputWrapper) -> None:
    """Run as a worker or as beat until Ctrl-C or SIGTERM."""
    if not settings.REDIS_URL:
        raise CommandError(
            f"`hearsay {role}` is for a cluster: set DATABASE_URL and REDIS_URL. "
            "Without Redis, `hearsay serve` does its own upkeep."
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), serve_database(role):
        thread = start()
        stdout.write(f"Hearsay's {role} is running (Ctrl-C stops it)")
        stdout.flush()
        thread.join()
        raise CommandError(f"The {role} has stopped. Its log says why.")
    stop_background_work()


def stop_background_work() -> None:
    """Start no more jobs, and let those under way delay the exit only briefly."""
    jobs.stopping.set()
    # Its pool takes no more messages once Python is exiting, which Celery would report as a crash.
    logging.getLogger("celery.worker").disabled = True
    # Python waits for pool threads at exit. A job cut short here runs again when its lease ends.
    deadline = Timer(SHUTDOWN_GRACE_SECONDS, os._exit, args=[0])
    deadline.daemon = True
    deadline.start()


def _start_thread(name: str, work: Callable[[], object]) -> Thread:
    # Jobs live in the database, so these threads hold nothing that must be saved at exit.
    thread = Thread(target=work, name=name, daemon=True)
    thread.start()
    return thread
