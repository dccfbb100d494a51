"""Sort a thread's new memories into the notebooks, a batch at a time."""

from collections.abc import Sequence

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from memory import upkeep
from memory.models import Memory, Note, Notebook, SortMark, Thread
from memory.notebooks.corrections import resolve_correction
from memory.notebooks.extraction import draft_recent, extract_notes
from memory.notebooks.selectors import BOND
from memory.notebooks.storage import Draft, NoteSource, read_sources, write_notes
from turns.models import Provenance
from turns.provenance import COUNTS

STRETCH_MESSAGES = 20
# With more lines than this waiting, they are filed without waiting for the hour.
TO_SORT_LINES = 40


def get_sortable(thread: Thread) -> QuerySet[Memory]:
    return Memory.objects.filter(thread=thread, valid=True, origin=Memory.Origin.WITNESSED)


def get_unsorted(thread: Thread, mark: SortMark | None = None) -> QuerySet[Memory]:
    """Return what came or changed since the last sorting, in that order."""
    mark = mark or SortMark.objects.filter(thread=thread).first() or SortMark()
    later = Q(version__gt=mark.version) | Q(position__gt=mark.position)
    unsorted = get_sortable(thread).filter(later, version__gte=mark.version)
    return unsorted.order_by("version", "position")


def sort_some(thread: Thread) -> bool:
    """Sort the next batch, and say whether to run again."""
    mark = SortMark.objects.filter(thread=thread).first() or SortMark()
    unsorted = read_sources(get_unsorted(thread, mark)[: STRETCH_MESSAGES + 1])
    if not (stretch := unsorted[:STRETCH_MESSAGES]):
        return False
    has_more = len(unsorted) > len(stretch)
    drafts = extract_notes(thread.mind.adventure_id, sorted(stretch))
    recent = [draft for draft in drafts if draft.notebook == Notebook.RECENT]

    with transaction.atomic():
        current = lock_notebooks(thread)
        if (current.version, current.position) != (mark.version, mark.position):
            return True  # Another job sorted it meanwhile.
        if lasting := [draft for draft in drafts if draft not in recent]:
            _store(thread, stretch, lasting)
        current.version, current.position = stretch[-1].version, stretch[-1].position
        current.save()
        if not has_more:
            later = get_sortable(thread).filter(position__gt=max(stretch).position)
            renew_recent(thread, recent if recent and not later.exists() else [])
        waiting = thread.notes.filter(COUNTS, notebook=Notebook.TO_SORT).count()
        plan = upkeep.file_soon if waiting > TO_SORT_LINES else upkeep.file_later
        plan(thread.mind.adventure_id, thread.pk)
        upkeep.mirror_soon(thread.mind.adventure_id, thread.pk)
    return has_more


def lock_notebooks(thread: Thread) -> SortMark:
    """Keep the thread's other notebook jobs out until the commit."""
    return SortMark.objects.select_for_update().get_or_create(thread=thread)[0]


def renew_recent(thread: Thread, drafts: Sequence[Draft] = ()) -> None:
    """Replace Recent with these lines, or failing that with lines picked from the latest turns."""
    recent = thread.notes.filter(notebook=Notebook.RECENT)
    lines = recent.values_list("provenance", "provenance__forgotten", "memory")
    forgotten = {memory_id for _, is_forgotten, memory_id in lines if is_forgotten}
    Provenance.objects.filter(
        pk__in=[pk for pk, is_forgotten, _ in lines if not is_forgotten]
    ).delete()
    if drafts and write_notes(thread.mind.adventure_id, thread.pk, drafts):
        return
    latest = get_sortable(thread).order_by("-position")[: settings.NOTEBOOK_SORT_MESSAGES]
    picked = [
        d for d in draft_recent(read_sources(latest)[::-1]) if d.sources[-1].id not in forgotten
    ]
    write_notes(thread.mind.adventure_id, thread.pk, picked)


def _store(thread: Thread, stretch: Sequence[NoteSource], drafts: Sequence[Draft]) -> None:
    """Store the drafts, except for memories that already have lines, even forgotten ones."""
    earlier = list(
        Note.objects.filter(memory__in=[heard.id for heard in stretch], provenance__withdrawn=False)
        .exclude(Q(notebook=Notebook.RECENT) | Q(topic=BOND))
        .values_list("memory", "topic", "asked")
    )
    sorted_before = {memory_id for memory_id, _, asked in earlier if not asked}
    taken = {(memory_id, topic) for memory_id, topic, _ in earlier}
    waiting: list[Draft] = []
    for draft in sorted(drafts, key=lambda draft: draft.sources[-1].id):
        memory_id = draft.sources[-1].id
        if draft.denies:
            # A correction looks among the stored lines for the one that it denies.
            write_notes(thread.mind.adventure_id, thread.pk, waiting)
            waiting = []
        settled = None if memory_id in sorted_before else resolve_correction(thread.pk, draft)
        if settled and (memory_id, settled.topic) not in taken:
            taken.add((memory_id, settled.topic))
            waiting.append(settled)
    write_notes(thread.mind.adventure_id, thread.pk, waiting)
