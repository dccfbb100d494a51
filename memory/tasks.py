from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db.models.signals import post_save
from django.dispatch import receiver

from inference.embedding.choice import get_loader
from inference.embedding.files import find_folder
from inference.models import ModelChoice
from memory import backfill, upkeep
from memory.models import Thread
from memory.notebooks import filing, markdown_files, sorting
from memory.recall import vector_index
from memory.summaries import tree
from turns import jobs

# Long enough for an embedder on disk to load, short enough not to hold a worker during a download.
EMBEDDER_PATIENCE = timedelta(seconds=1)


@jobs.handles(upkeep.SUMMARIZE)
def summarize_thread(thread_id: str) -> timedelta | None:
    return jobs.AT_ONCE if tree.summarize_some(int(thread_id)) else None


@jobs.handles(backfill.CATCH_UP, bulky=True)
@jobs.handles(upkeep.CATCH_UP_UNAIDED, bulky=True)
def catch_up(adventure_id: str) -> timedelta | None:
    return backfill.catch_up(UUID(adventure_id))


@jobs.handles(upkeep.INDEX, last=True)
def index_adventure(adventure_id: str) -> timedelta | None:
    loader = get_loader()
    if loader and not loader.wait(EMBEDDER_PATIENCE.total_seconds()):
        # A failed load is reported in the log and the settings. A later job catches up.
        return None if loader.has_given_up else EMBEDDER_PATIENCE
    has_more = vector_index.index_some(UUID(adventure_id), loader.embedder if loader else None)
    return jobs.AT_ONCE if has_more else None


@jobs.handles(upkeep.PLAN)
def plan_notes(thread_id: str) -> None:
    upkeep.plan(int(thread_id))


@jobs.handles(upkeep.SORT)
def sort_notes(thread_id: str) -> timedelta | None:
    return _work_on_thread(thread_id, sorting.sort_some)


@jobs.handles(upkeep.FILE)
def file_notes(thread_id: str) -> timedelta | None:
    return _work_on_thread(thread_id, filing.file_some)


@jobs.handles(upkeep.MEND)
def mend_notes(thread_id: str) -> timedelta | None:
    return _work_on_thread(thread_id, filing.repair_notebooks)


@jobs.handles(upkeep.MIRROR)
def mirror_notes(thread_id: str) -> timedelta | None:
    return _work_on_thread(thread_id, markdown_files.update_mirror)


def _work_on_thread(thread_id: str, step: Callable[[Thread], bool | None]) -> timedelta | None:
    thread = Thread.objects.select_related("mind").filter(pk=thread_id).first()
    return jobs.AT_ONCE if thread and step(thread) else None


@shared_task(name="memory.resume_indexing", ignore_result=True)
def resume_indexing() -> None:
    """Load the embedder if it is on disk, and index whatever it hasn't seen. Run at each start."""
    loader = get_loader()
    if loader and find_folder(loader.source):
        loader.start()
    vector_index.queue_lagging(loader.find_key() if loader else vector_index.NO_EMBEDDER)


@receiver(post_save, sender=ModelChoice)
def follow_embedder_choice(**kwargs: Any) -> None:
    if loader := get_loader():
        loader.forget_failure()
    resume_indexing()
