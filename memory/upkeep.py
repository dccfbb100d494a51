"""Queue the jobs that follow a change to a mind: embedding, reading, summaries and notebooks."""

from collections.abc import Collection, Iterable, Sequence, Set
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db.models import Count, Exists, OuterRef
from django.utils import timezone

from memory.models import Memory, Note, Notebook, Thread
from memory.notebooks import markdown_files
from turns import jobs
from turns.database import in_batches
from turns.provenance import COUNTS

INDEX = "index"
SUMMARIZE = "summarize"
# While an adventure has this job, its upkeep asks no model: nobody agreed to what that would cost.
CATCH_UP_UNAIDED = "catch up without a model"

# By conversation: read the stretches that are ready.
READ = "read"
# By thread: read all that is unread, however little.
READ_REST = "sort_notes"
FILE = "file_notes"
MEND = "mend_notes"
MIRROR = "mirror_notes"

# A stretch that is too short for a call of its own is read after this long with no new turn.
LULL = timedelta(minutes=3)
# With more lines than this waiting, they are filed without waiting for the hour.
TO_SORT_LINES = 40


def index_soon(adventure_id: UUID, *, wake: bool = True) -> None:
    jobs.enqueue(adventure_id, INDEX, adventure_id, wake_worker=wake)


def summarize_soon(adventure_id: UUID, thread_id: int, *, wake: bool = True) -> None:
    jobs.enqueue(adventure_id, SUMMARIZE, thread_id, wake_worker=wake)


def queue_notebook_jobs(adventure_id: UUID, memories: Sequence[Memory], *, wake: bool) -> None:
    """Ask for a reading of the conversations in which these memories were witnessed."""
    for memory in memories:
        if memory.unread:
            jobs.enqueue(adventure_id, READ, memory.thread.conversation_id, wake_worker=wake)


def read_after_lull(adventure_id: UUID, thread_id: int, *, sooner: timedelta | None = None) -> None:
    """Put off the thread's reading. If it is wanted `sooner`, it counts as pending meanwhile."""
    jobs.postpone(adventure_id, READ_REST, thread_id, wait=sooner or LULL, is_pending=bool(sooner))


def follow_reading(adventure_id: UUID, thread_ids: Set[int], notes: Sequence[Note]) -> None:
    """Queue the filing of these characters' threads, and an update of their files."""
    _file_each_later(adventure_id, thread_ids)
    if any(note.notebook == Notebook.TO_SORT for note in notes):
        waiting = Note.objects.filter(COUNTS, thread__in=thread_ids, notebook=Notebook.TO_SORT)
        counts = waiting.values("thread").annotate(lines=Count("pk"))
        for thread_id in counts.filter(lines__gt=TO_SORT_LINES).values_list("thread", flat=True):
            file_soon(adventure_id, thread_id)
    for thread_id in thread_ids & {note.thread_id for note in notes}:
        mirror_soon(adventure_id, thread_id)


def queue_notebook_repairs(provenance_ids: Collection[int]) -> None:
    """Queue a repair where lines started or stopped counting, and a reading of what came back."""
    threads: set[tuple[UUID, int]] = set()
    for batch in in_batches(provenance_ids):
        notes = Note.objects.filter(provenance__in=batch)
        threads.update(notes.values_list("provenance__adventure", "thread"))
        unread = Memory.objects.filter(provenance__in=batch, unread=True, valid=True)
        for adventure_id, pk in set(unread.values_list("mind__adventure", "thread__conversation")):
            jobs.enqueue(adventure_id, READ, pk)
    for adventure_id, thread_id in sorted(threads):
        mend_soon(adventure_id, thread_id)
    for adventure_id in {adventure_id for adventure_id, _ in threads}:
        index_soon(adventure_id)  # Only claims that count have vectors.


def resume_notebooks(adventure_id: UUID, *, mended: bool) -> None:
    """Queue notebook jobs for a copied adventure. Unless `mended`, it may lack some lines."""
    threads = Thread.objects.filter(mind__adventure=adventure_id, conversation__isnull=False)
    characters = threads.filter(mind__is_narrator=False)
    _file_each_later(adventure_id, characters.values_list("pk", flat=True))
    unread = Memory.objects.filter(thread=OuterRef("pk"), unread=True, valid=True)
    for pk in set(threads.filter(Exists(unread)).values_list("conversation", flat=True)):
        jobs.enqueue(adventure_id, READ, pk)
    noted = threads.filter(Exists(Note.objects.filter(thread=OuterRef("pk"))))
    for thread_id in () if mended else noted.values_list("pk", flat=True):
        mend_soon(adventure_id, thread_id)


def file_later(adventure_id: UUID, thread_id: int) -> None:
    _file_each_later(adventure_id, [thread_id])


def _file_each_later(adventure_id: UUID, thread_ids: Iterable[int]) -> None:
    due_at = timezone.now() + timedelta(hours=settings.NOTEBOOK_FILING_HOURS)
    jobs.schedule_each(adventure_id, FILE, thread_ids, due_at=due_at)


def file_soon(adventure_id: UUID, thread_id: int) -> None:
    jobs.enqueue(adventure_id, FILE, thread_id)


def mend_soon(adventure_id: UUID, thread_id: int) -> None:
    jobs.enqueue(adventure_id, MEND, thread_id)
    mirror_soon(adventure_id, thread_id)


def mirror_soon(adventure_id: UUID, thread_id: int) -> None:
    # Files that are left from when the mirror was on must not keep what is forgotten now.
    if settings.NOTEBOOK_MIRROR or markdown_files.get_folder(adventure_id).exists():
        jobs.enqueue(adventure_id, MIRROR, thread_id)
