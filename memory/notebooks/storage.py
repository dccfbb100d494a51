"""Store and delete notebook lines, each with its sources."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from memory import bank
from memory.gists import condense
from memory.models import Memory, Note, Notebook
from memory.models.notes import TOPIC_LENGTH
from memory.recall.terms import find_terms
from memory.recent_history import quote_memory
from turns import provenance
from turns.audience import EVERYONE
from turns.models import Provenance, Turn
from turns.provenance import Citation

LINE_TOKENS = 70


class NoteSource(NamedTuple):
    """The fields of a memory that notebook lines are written from."""

    id: int
    provenance_id: int
    provenance__revision: int
    version: int
    position: int
    mode: str
    speaker: str
    addressee: str
    # Set only if these are that player's own words.
    player_id: int | None
    text: str
    gist: str
    importance: float
    secret: bool
    turn__character__mind: int | None
    mind_id: int
    turn__player: int | None
    thread__audience: str

    @property
    def citation(self) -> Citation:
        return Citation(self.provenance_id, self.provenance__revision)

    @property
    def is_own_reply(self) -> bool:
        return self.mode == Turn.Mode.REPLY and self.turn__character__mind == self.mind_id

    @property
    def concerns(self) -> int | None:
        """The player in whose notebooks it belongs. In a group it belongs to all."""
        return self.turn__player if self.thread__audience == EVERYONE else None

    def phrase(self, words: str) -> str:
        return quote_memory(self.mode, self.speaker, self.addressee, words).removeprefix("> ")


@dataclass(frozen=True)
class Draft:
    notebook: Notebook
    text: str
    # The last is the one that it is filed under.
    sources: Sequence[NoteSource]
    player_id: int | None = None
    topic: str = ""
    importance: float = 0
    asked: bool = False
    by_model: bool = False
    # Other lines that it was written from.
    rests_on: Sequence[Note] = ()
    # Words of an earlier line that it says are wrong.
    denies: str = ""

    @property
    def citations(self) -> set[Citation]:
        lines = {Citation(note.provenance_id, note.provenance.revision) for note in self.rests_on}
        return lines | {source.citation for source in self.sources}


def read_sources(memories: QuerySet[Memory]) -> list[NoteSource]:
    return [NoteSource(*row) for row in memories.values_list(*NoteSource._fields)]


def write_note(adventure_id: UUID, thread_id: int, draft: Draft) -> Note | None:
    return next(iter(write_notes(adventure_id, thread_id, [draft])), None)


def write_notes(adventure_id: UUID, thread_id: int, drafts: Sequence[Draft]) -> list[Note]:
    """Store lines, except those with a source that has changed. Needs a transaction."""
    current = provenance.lock_sources([each for draft in drafts for each in draft.citations])
    kept = [(Provenance(adventure_id=adventure_id), d) for d in drafts if d.citations <= current]
    Provenance.objects.bulk_create(derived for derived, _ in kept)
    provenance.cite((derived, each) for derived, draft in kept for each in draft.citations)
    return Note.objects.bulk_create(_make_note(thread_id, *pair) for pair in kept)


def _make_note(thread_id: int, derived: Provenance, draft: Draft) -> Note:
    text = condense(" ".join(draft.text.split()), LINE_TOKENS)
    return Note(
        thread_id=thread_id,
        provenance=derived,
        memory_id=draft.sources[-1].id,
        player_id=draft.player_id,
        notebook=draft.notebook,
        text=text,
        topic=draft.topic[:TOPIC_LENGTH],
        terms=f" {' '.join(dict.fromkeys(find_terms(text)))} ",
        importance=draft.importance,
        asked=draft.asked,
        shelved=draft.notebook == Notebook.EXPERIENCES,
        secret=any(h.secret for h in draft.sources) or any(n.secret for n in draft.rests_on),
        by_model=draft.by_model,
    )


def delete_notes(notes: QuerySet[Note]) -> None:
    if rows := list(notes.values_list("provenance", "memory", "kind")):
        bank.follow_claims({memory_id for _, memory_id, kind in rows if kind})
        Provenance.objects.filter(pk__in=[pk for pk, *_ in rows]).delete()
