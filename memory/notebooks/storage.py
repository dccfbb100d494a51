"""Store and delete notebook lines, each with its sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from memory import bank
from memory.gists import condense
from memory.models import Memory, Note, Notebook
from memory.models.notes import TOPIC_LENGTH
from memory.recall.terms import find_terms
from memory.recent_history import is_narration, is_prose, quote_memory
from prose.names import fold_name
from prose.quoting import quote, quote_name
from turns import provenance
from turns.audience import EVERYONE
from turns.models import Provenance, Turn
from turns.models.log import NARRATOR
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
    thread_id: int
    thread__conversation__audience: str | None
    mind__adventure: UUID
    mind__is_narrator: bool
    at: datetime
    turn_id: int | None
    turn__revision: int
    turn__speaker: str
    turn__player__name: str | None
    turn__player__external_id: str | None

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

    @property
    def player_name(self) -> str:
        """The player who acted, or whom this answers."""
        return self.turn__player__name or self.turn__player__external_id or "Player"

    @property
    def is_narration(self) -> bool:
        return is_narration(self.mode, self.turn__speaker)

    @property
    def is_prose(self) -> bool:
        return is_prose(self.mode, self.turn__speaker)

    def is_called(self, name: str) -> bool:
        """Say whether that is its speaker's name."""
        is_player = bool(self.player_id) and self.is_players_name(name)
        return is_player or fold_name(name) == fold_name(self.turn__speaker)

    def is_players_name(self, name: str) -> bool:
        return bool(self.turn__player) and fold_name(name) == fold_name(self.player_name)

    def phrase(self, words: str) -> str:
        return quote_memory(self.mode, self.speaker, self.addressee, words).removeprefix("> ")

    def phrase_by_name(self, words: str) -> str:
        """Say whose words they are, and for narration whom it calls "you"."""
        if not self.is_narration:
            return self._replace(speaker=self.turn__speaker).phrase(words)
        addressee = f" (to {quote_name(self.player_name)})" if self.turn__player else ""
        return f"{NARRATOR}{addressee}: {quote(words)}"

    def phrase_for_notebook(self, words: str) -> str:
        return self.phrase(words) if self.mind__is_narrator else self.phrase_by_name(words)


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
    kind: str = ""
    about: str = ""
    words: str = ""
    newsworthiness: float = 0
    situations: Sequence[str] = ()
    told: bool = False
    matter: str = ""
    against: bool = False
    doer: str = ""
    repute: float = 0

    @property
    def citations(self) -> set[Citation]:
        lines = {Citation(note.provenance_id, note.provenance.revision) for note in self.rests_on}
        return lines | {source.citation for source in self.sources}


def read_sources(memories: QuerySet[Memory]) -> list[NoteSource]:
    return [NoteSource(*row) for row in memories.values_list(*NoteSource._fields)]


def write_note(adventure_id: UUID, thread_id: int, draft: Draft) -> Note | None:
    source = draft.sources[-1]._replace(thread_id=thread_id)
    draft = replace(draft, sources=[*draft.sources[:-1], source])
    return next(iter(write_notes(adventure_id, [draft])), None)


def write_notes(adventure_id: UUID, drafts: Sequence[Draft]) -> list[Note]:
    """Store lines, except those with a source that has changed. Needs a transaction."""
    current = provenance.lock_sources([each for draft in drafts for each in draft.citations])
    kept = [(Provenance(adventure_id=adventure_id), d) for d in drafts if d.citations <= current]
    Provenance.objects.bulk_create(derived for derived, _ in kept)
    provenance.cite((derived, each) for derived, draft in kept for each in draft.citations)
    return Note.objects.bulk_create(_make_note(*pair) for pair in kept)


def _make_note(derived: Provenance, draft: Draft) -> Note:
    text = condense(" ".join(draft.text.split()), LINE_TOKENS)
    return Note(
        thread_id=draft.sources[-1].thread_id,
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
        kind=draft.kind,
        about=draft.about,
        words=draft.words,
        newsworthiness=draft.newsworthiness,
        situations="\n".join(draft.situations),
        told=draft.told,
        matter=draft.matter,
        against=draft.against,
        doer=draft.doer,
        repute=draft.repute,
    )


def delete_notes(notes: QuerySet[Note]) -> None:
    if rows := list(notes.values_list("provenance", "memory", "kind")):
        bank.follow_claims({memory_id for _, memory_id, kind in rows if kind})
        doomed = Provenance.objects.filter(pk__in=[pk for pk, *_ in rows])
        # What was made from a line stays linked to its turns, so that an erasure still finds it.
        Note.objects.filter(provenance__in=doomed).delete()
        doomed.filter(citations=None).delete()
        doomed.update(forgotten=True)
