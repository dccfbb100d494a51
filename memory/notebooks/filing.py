"""Move To sort lines into Long-term, update Self, and repair the notebooks after a change."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import F, Max, Q

from memory import upkeep
from memory.models import Note, Notebook, Thread
from memory.notebooks import sorting
from memory.notebooks.extraction import MODEL_TOPIC
from memory.notebooks.overflow import shelve_overflow
from memory.notebooks.player_facts import (
    ACQUAINTANCE,
    Impression,
    write_impression,
    write_plain_impression,
)
from memory.notebooks.selectors import BOND, FACTS, keep_current
from memory.notebooks.storage import Draft, NoteSource, delete_notes, read_sources, write_note
from turns.models import Source
from turns.provenance import COUNTS

FACTS_READ = 80
EXPERIENCES_READ = 10
LATEST_TURNS = 200


def file_some(thread: Thread) -> bool:
    """Do the next step of filing, and say whether to run again."""
    if sorting.get_unsorted(thread).exists():
        sorting.sort_some(thread)
        return True
    if (player_id := _find_unfiled_player(thread)) is None:
        shelve_overflow(thread)
        return False
    spoken, facts = _read_spoken(thread, player_id), _read_facts(thread, player_id)
    shared = thread.notes.filter(COUNTS, Q(player=player_id) | Q(player=None))
    experiences = shared.filter(notebook=Notebook.EXPERIENCES).select_related("provenance")
    latest = list(experiences.order_by("-memory")[:EXPERIENCES_READ])[::-1]
    portrait = write_impression(thread.mind.adventure_id, facts, latest, len(spoken))

    with transaction.atomic():
        sorting.lock_notebooks(thread)
        _merge(thread, portrait.pairs)
        waiting = thread.notes.filter(notebook=Notebook.TO_SORT, player=player_id)
        waiting.update(notebook=Notebook.LONG_TERM)
        _write_bond(thread, player_id, spoken, portrait)
        upkeep.mirror_soon(thread.mind.adventure_id, thread.pk)
    return True


def repair_notebooks(thread: Thread) -> bool:
    """Rebuild withdrawn lines, and say whether to run again. Only new text needs a model."""
    if sorting.get_unsorted(thread).filter(notes__isnull=False).exists():
        sorting.sort_some(thread)
        return True
    with transaction.atomic():
        was_sorted = sorting.lock_notebooks(thread).version > 0
        withdrawn = thread.notes.filter(provenance__withdrawn=True)
        for player_id in set(withdrawn.filter(topic=BOND).values_list("player", flat=True)):
            spoken = _read_spoken(thread, player_id)
            portrait = write_plain_impression(_read_facts(thread, player_id), len(spoken))
            _write_bond(thread, player_id, spoken, portrait)
        recent = thread.notes.filter(notebook=Notebook.RECENT, provenance__forgotten=False)
        if was_sorted and (not recent or recent.filter(provenance__withdrawn=True)):
            sorting.renew_recent(thread)
        # The old words of an edited or erased turn can never count again, so they aren't kept.
        reworded = Source.objects.exclude(revision=F("cited__revision"))
        delete_notes(withdrawn.filter(provenance__sources__in=reworded))
        upkeep.mirror_soon(thread.mind.adventure_id, thread.pk)
    shelve_overflow(thread)
    return False


def _find_unfiled_player(thread: Thread) -> int | None:
    """Return a player who has facts waiting, or who has spoken since Self was last updated."""
    if waiting := thread.notes.filter(COUNTS, notebook=Notebook.TO_SORT).first():
        return waiting.player_id
    bonds = thread.notes.filter(topic=BOND, provenance__withdrawn=False)
    portrayed = dict(bonds.values_list("player").annotate(Max("memory")))
    latest = sorting.get_sortable(thread).order_by("-position")[:LATEST_TURNS]
    for memory_id, player_id in latest.values_list("pk", "player"):
        if player_id and memory_id > portrayed.get(player_id, 0):
            return player_id
    return None


def _read_spoken(thread: Thread, player_id: int) -> list[NoteSource]:
    """Return the player's latest turns, newest first."""
    spoken = sorting.get_sortable(thread).filter(player=player_id).order_by("-position")
    return read_sources(spoken[: max(ACQUAINTANCE)])


def _read_facts(thread: Thread, player_id: int) -> list[Note]:
    facts = keep_current(thread.notes.filter(FACTS)).filter(player=player_id)
    return list(facts.select_related("provenance").order_by("-memory", "-pk")[:FACTS_READ])[::-1]


def _merge(thread: Thread, pairs: Sequence[tuple[Note, Note]]) -> None:
    """Put each pair on one topic, so that the later supersedes the earlier while it counts."""
    for pair in pairs:
        notes = thread.notes.filter(pk__in=[note.pk for note in pair]).order_by("memory")
        # A topic that the rules know is kept, because they will use it for the next correction.
        topics = sorted((n.topic for n in notes), key=lambda topic: topic.startswith(MODEL_TOPIC))
        if topics:
            thread.notes.filter(player=pair[0].player_id, topic__in=topics).update(topic=topics[0])


def _write_bond(
    thread: Thread, player_id: int, spoken: list[NoteSource], portrait: Impression
) -> None:
    delete_notes(thread.notes.filter(topic=BOND, player=player_id))
    if spoken:
        draft = Draft(
            Notebook.SELF,
            portrait.text,
            spoken[:1],
            player_id,
            BOND,
            importance=1,
            by_model=portrait.by_model,
            rests_on=portrait.sources,
        )
        write_note(thread.mind.adventure_id, thread.pk, draft)
