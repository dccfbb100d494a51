"""Move To sort lines into Long-term, update Self, and repair the notebooks after a change."""

from django.db import transaction
from django.db.models import F, Max, Q, QuerySet

from memory import upkeep
from memory.models import Memory, Note, Notebook, Thread
from memory.notebooks.overflow import shelve_overflow
from memory.notebooks.player_facts import (
    ACQUAINTANCE,
    Impression,
    write_impression,
    write_plain_impression,
)
from memory.notebooks.selectors import BOND, FACTS, keep_current
from memory.notebooks.storage import Draft, NoteSource, delete_notes, read_sources, write_note
from turns import jobs
from turns.models import Source
from turns.provenance import COUNTS

FACTS_READ = 80
EXPERIENCES_READ = 10
LATEST_TURNS = 200


def file_some(thread: Thread) -> bool:
    """Do the next step of filing, and say whether to run again."""
    if (player_id := _find_unfiled_player(thread)) is None:
        shelve_overflow(thread)
        return False
    spoken, facts = _read_spoken(thread, player_id), _read_facts(thread, player_id)
    shared = thread.notes.filter(COUNTS, Q(player=player_id) | Q(player=None))
    experiences = shared.filter(notebook__in=(Notebook.EXPERIENCES, Notebook.RECENT))
    experiences = experiences.select_related("provenance")
    latest = list(experiences.order_by("-memory")[:EXPERIENCES_READ])[::-1]
    portrait = write_impression(thread.mind.adventure_id, facts, latest, len(spoken))

    with transaction.atomic():
        waiting = thread.notes.filter(notebook=Notebook.TO_SORT, player=player_id)
        waiting.update(notebook=Notebook.LONG_TERM)
        _write_bond(thread, player_id, spoken, portrait)
        upkeep.mirror_soon(thread.mind.adventure_id, thread.pk)
    return True


def repair_notebooks(thread: Thread) -> bool:
    """Replace the lines that have lost a source. It never has to run again."""
    with transaction.atomic():
        withdrawn = thread.notes.filter(provenance__withdrawn=True)
        for player_id in set(withdrawn.filter(topic=BOND).values_list("player", flat=True)):
            spoken = _read_spoken(thread, player_id)
            portrait = write_plain_impression(_read_facts(thread, player_id), len(spoken))
            _write_bond(thread, player_id, spoken, portrait)
        # A claim whose own turn still counts had borrowed words from one that doesn't.
        reworded = Source.objects.exclude(revision=F("cited__revision"))
        own_reworded = reworded.filter(cited=F("derived__note__memory__provenance"))
        orphans = withdrawn.filter(memory__valid=True, provenance__forgotten=False, asked=False)
        orphans = orphans.exclude(kind="").exclude(provenance__sources__in=own_reworded)
        if Memory.objects.filter(pk__in=orphans.values("memory")).update(unread=True):
            jobs.enqueue(thread.mind.adventure_id, upkeep.READ, thread.conversation_id)
            delete_notes(orphans)
        # The old words of an edited or erased turn can never count again, so they aren't kept.
        delete_notes(withdrawn.filter(provenance__sources__in=reworded))
        upkeep.mirror_soon(thread.mind.adventure_id, thread.pk)
    shelve_overflow(thread)
    return False


def get_witnessed(thread: Thread) -> QuerySet[Memory]:
    return Memory.objects.filter(thread=thread, valid=True, origin=Memory.Origin.WITNESSED)


def _find_unfiled_player(thread: Thread) -> int | None:
    """Return a player who has facts waiting, or who has spoken since Self was last updated."""
    if waiting := thread.notes.filter(COUNTS, notebook=Notebook.TO_SORT).first():
        return waiting.player_id
    bonds = thread.notes.filter(topic=BOND, provenance__withdrawn=False)
    portrayed = dict(bonds.values_list("player").annotate(Max("memory")))
    latest = get_witnessed(thread).order_by("-position")[:LATEST_TURNS]
    for memory_id, player_id in latest.values_list("pk", "player"):
        if player_id and memory_id > portrayed.get(player_id, 0):
            return player_id
    return None


def _read_spoken(thread: Thread, player_id: int) -> list[NoteSource]:
    """Return the player's latest turns, newest first."""
    spoken = get_witnessed(thread).filter(player=player_id).order_by("-position")
    return read_sources(spoken[: max(ACQUAINTANCE)])


def _read_facts(thread: Thread, player_id: int) -> list[Note]:
    facts = keep_current(thread.notes.filter(FACTS)).filter(player=player_id)
    return list(facts.select_related("provenance").order_by("-memory", "-pk")[:FACTS_READ])[::-1]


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
