from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import UUID

from celery import shared_task
from django.db.models.signals import post_save
from django.dispatch import receiver

from inference.choice import get_upkeep_model
from inference.embedding.choice import get_loader, get_multilingual_loader, get_second_loader
from inference.embedding.files import find_folder
from inference.models import ModelChoice
from memory import backfill, upkeep
from memory.claims import reading
from memory.models import Thread
from memory.notebooks import filing, markdown_files
from memory.recall import vector_index
from memory.recall.embedders import NO_EMBEDDER
from memory.recall.languages import load_frequencies
from memory.summaries import tree
from turns import jobs

# Long enough for an embedder on disk to load, short enough not to hold a worker during a download.
EMBEDDER_PATIENCE = timedelta(seconds=1)


@jobs.handles(upkeep.SUMMARIZE)
def summarize_thread(thread_id: str) -> timedelta | None:
    # A scene is summarized from its claims. With no model, those need not be waited for.
    if get_upkeep_model() is None and (wait := sort_notes(thread_id)) is not None:
        return wait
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
    second = get_second_loader()
    if second and not second.wait(0) and not second.problem and find_folder(second.source):
        # To go on without it would replace the vectors that it made before a restart.
        second.wait(EMBEDDER_PATIENCE.total_seconds())
        return jobs.AT_ONCE if second.embedder else EMBEDDER_PATIENCE
    multilingual = second.embedder if second else None
    if vector_index.index_some(
        UUID(adventure_id), loader.embedder if loader else None, multilingual
    ):
        return jobs.AT_ONCE
    # English doesn't wait for the second's download, but the job comes back for the rest.
    return EMBEDDER_PATIENCE if second and not multilingual and not second.problem else None


@jobs.handles(upkeep.READ)
def read_conversation(conversation_id: str) -> timedelta | None:
    if _is_classifier_loading():
        return EMBEDDER_PATIENCE
    return jobs.AT_ONCE if reading.read_ready(int(conversation_id)) else None


@jobs.handles(upkeep.READ_REST)
def sort_notes(thread_id: str) -> timedelta | None:
    if _is_classifier_loading():
        return EMBEDDER_PATIENCE
    return _work_on_thread(thread_id, reading.read_rest)


def _is_classifier_loading() -> bool:
    """A turn is read only once, so it waits for the better reader, unless a model will read it."""
    loader = get_multilingual_loader()
    if loader is None or loader.embedder or get_upkeep_model():
        return False
    return not loader.wait(0) and not loader.has_given_up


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
    """Load the embedders that are on disk, and index what they haven't seen. Run at each start."""
    loader, second = get_loader(), get_second_loader()
    for each in (loader, get_multilingual_loader()):
        if each and find_folder(each.source):
            each.start()
    has_second = second and (second.embedder or find_folder(second.source))
    vector_index.queue_lagging(
        loader.find_key() if loader else NO_EMBEDDER,
        second.find_key() if second and has_second else NO_EMBEDDER,
    )
    if has_second:
        load_frequencies()  # It takes a second, which the first turn is spared.


@receiver(post_save, sender=ModelChoice)
def follow_embedder_choice(**kwargs: Any) -> None:
    for loader in filter(None, [get_loader(), get_multilingual_loader()]):
        loader.forget_failure()
    resume_indexing()
