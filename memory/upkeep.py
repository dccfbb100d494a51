"""Queue the jobs that follow a change to a mind: embedding, summaries and notebooks."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Exists, F, OuterRef, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from inference.prompts import BREAK_TOKENS
from inference.tokens import count_tokens
from memory.models import Memory, Note, SortMark, Thread
from memory.notebooks import markdown_files
from turns import jobs
from turns.database import in_batches
from turns.models import Job
from turns.prepared import prepared

INDEX = "index"
SUMMARIZE = "summarize"
# While an adventure has this job, its upkeep asks no model: nobody agreed to what that would cost.
CATCH_UP_UNAIDED = "catch up without a model"

PLAN = "plan_notes"
SORT = "sort_notes"
FILE = "file_notes"
MEND = "mend_notes"
MIRROR = "mirror_notes"

# A prompt holds about a third of the context word for word. This leaves time for the job to run.
UNSORTED_PART = 0.2
# The shortest context of an adventure that sets none, unless its model's window is shorter.
DEFAULT_CONTEXT_TOKENS = 1_600


def index_soon(adventure_id: UUID, *, wake: bool = True) -> None:
    jobs.enqueue(adventure_id, INDEX, adventure_id, wake_worker=wake)


def summarize_soon(adventure_id: UUID, thread_id: int, *, wake: bool = True) -> None:
    jobs.enqueue(adventure_id, SUMMARIZE, thread_id, wake_worker=wake)


def queue_notebook_jobs(adventure_id: UUID, memories: Sequence[Memory], *, wake: bool) -> None:
    """Ask for a look at the threads in which characters have witnessed these memories."""
    for memory in memories:
        if memory.origin == Memory.Origin.WITNESSED and not memory.mind.is_narrator:
            jobs.enqueue(adventure_id, PLAN, memory.thread_id, wake_worker=wake)


def plan(thread_id: int) -> None:
    """Ask for a sorting if enough is unsorted, or else see that a filing is scheduled."""
    most = settings.NOTEBOOK_SORT_MESSAGES
    if not (unsorted := _list_unsorted(thread_id, str(thread_id), limit=most)):
        # What was undone or held meanwhile may yet come back.
        for thread in Thread.objects.filter(pk=thread_id).select_related("mind"):
            file_later(thread.mind.adventure_id, thread_id)
        return
    first = unsorted[0]
    tokens = sum(count_tokens(memory.text) + BREAK_TOKENS for memory in unsorted)
    room = (first.context_tokens or DEFAULT_CONTEXT_TOKENS) * UNSORTED_PART
    if len(unsorted) == most or tokens >= room:
        jobs.enqueue(first.mind.adventure_id, SORT, thread_id)
    elif not first.will_file:
        file_later(first.mind.adventure_id, thread_id)


@prepared
def _list_unsorted(thread_id: int, subject: str, *, limit: int) -> QuerySet[Any]:
    sorted_to = Coalesce(SortMark.objects.filter(thread=thread_id).values("version"), 0)
    unsorted = Memory.objects.filter(
        thread=thread_id, version__gt=sorted_to, valid=True, origin=Memory.Origin.WITNESSED
    )
    return unsorted.select_related("mind").annotate(
        context_tokens=F("mind__adventure__context_tokens"),
        will_file=Exists(Job.objects.filter(kind=FILE, subject=subject)),
    )[:limit]


def queue_notebook_repairs(provenance_ids: Collection[int]) -> None:
    """Queue a repair of each notebook whose lines started or stopped counting."""
    threads: set[tuple[UUID, int]] = set()
    for batch in in_batches(provenance_ids):
        notes = Note.objects.filter(provenance__in=batch)
        threads.update(notes.values_list("provenance__adventure", "thread"))
    for adventure_id, thread_id in sorted(threads):
        mend_soon(adventure_id, thread_id)
    for adventure_id in {adventure_id for adventure_id, _ in threads}:
        index_soon(adventure_id)  # Only claims that count have vectors.


def resume_notebooks(adventure_id: UUID, *, mended: bool) -> None:
    """Queue notebook jobs for a copied adventure. Unless `mended`, it may lack some lines."""
    threads = Thread.objects.filter(
        mind__adventure=adventure_id, mind__is_narrator=False, conversation__isnull=False
    )
    noted = Exists(Note.objects.filter(thread=OuterRef("pk")))
    for thread_id, has_notes in threads.values_list("pk", noted):
        file_later(adventure_id, thread_id)
        if has_notes and not mended:
            mend_soon(adventure_id, thread_id)


def file_later(adventure_id: UUID, thread_id: int) -> None:
    due_at = timezone.now() + timedelta(hours=settings.NOTEBOOK_FILING_HOURS)
    jobs.schedule(adventure_id, FILE, thread_id, due_at=due_at)


def file_soon(adventure_id: UUID, thread_id: int) -> None:
    jobs.enqueue(adventure_id, FILE, thread_id)


def mend_soon(adventure_id: UUID, thread_id: int) -> None:
    jobs.enqueue(adventure_id, MEND, thread_id)
    mirror_soon(adventure_id, thread_id)


def mirror_soon(adventure_id: UUID, thread_id: int) -> None:
    # Files that are left from when the mirror was on must not keep what is forgotten now.
    if settings.NOTEBOOK_MIRROR or markdown_files.get_folder(adventure_id).exists():
        jobs.enqueue(adventure_id, MIRROR, thread_id)
