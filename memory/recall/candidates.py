"""Load the memories that one recall may choose from, as NumPy arrays."""

from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import dataclass
from types import MappingProxyType
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db.models import Exists, OuterRef
from numpy.typing import NDArray

from memory.models import Memory, Note, Thread
from memory.recall.cache import Cache
from memory.recall.claim_passages import get_claims, read_passages
from memory.recall.keyword_index import Entry, KeywordIndex
from memory.recall.languages import is_foreign
from memory.recall.vector_search import drop_matrices
from memory.recent_history import phrase_memory, quote_memory
from memory.scope import Scope
from turns.database import in_batches

CACHE_BYTES = 96 * 2**20
READ_ROWS = 5_000

_catalogs = Cache(KeywordIndex, limit_bytes=CACHE_BYTES)
# By adventure and mind, the last nonzero `Mind.upheavals` that this process saw.
_upheavals: dict[tuple[UUID, int], int] = {}


class Passages(NamedTuple):
    # The row of each passage's memory, or -1 if that is not a candidate.
    rows: NDArray[np.intp]
    # As a share of the usual length.
    lengths: NDArray[np.float32]


class Part(NamedTuple):
    """One thread's share of the candidates."""

    thread_id: int
    size: int
    # Its memories that are not wanted: undone, out of scope or in the prompt.
    skipped_ids: NDArray[np.int64]
    languages: Set[str] = frozenset()
    # As in `KeywordIndex`, which may change it meanwhile: look entries up, and never walk it.
    claim_checksums: Mapping[int, Set[int]] = MappingProxyType({})

    @property
    def has_foreign(self) -> bool:
        return any(map(is_foreign, self.languages))


@dataclass(frozen=True)
class Candidates:
    """One row for each memory, by thread and then in story order. A variable of it is a `shelf`."""

    adventure_id: UUID
    parts: Sequence[Part]
    # The lines of the memories that are not wanted because the prompt has them already.
    shown_lines: Sequence[str]
    # The index's columns, plus `line` (equal for rows that can be neighbours) and `wanted`.
    columns: Mapping[str, NDArray]
    passages: Passages
    # For each term that was asked for, its passages, once for each occurrence.
    postings: Mapping[str, NDArray[np.integer]]

    def __len__(self) -> int:
        return len(self.columns["id"])

    def find_rows(self, terms: Collection[str]) -> NDArray[np.bool_]:
        """Mark the rows that have any of the terms."""
        found = np.zeros(len(self), np.bool_)
        for term in terms:
            found[self.passages.rows[self.postings[term]]] = True
        return found

    def has_claim(self, memory_id: int, checksum: int) -> bool:
        """Say whether a claim that counts has a passage with this checksum."""
        return any(checksum in part.claim_checksums.get(memory_id, ()) for part in self.parts)


def load_candidates(
    scope: Scope,
    threads: Sequence[Thread],
    terms: Collection[str],
    before: Mapping[int, int],
    words: Mapping[str, str] | None = None,
) -> Candidates | None:
    """Load what the scope allows of the threads, or return None if none of it is wanted.

    A term whose word is in `words` is also found in claims, and by that word's foreign stems.
    """
    lookups = dict.fromkeys(terms, "") | dict(words or {})
    audiences = {*scope.audiences, *scope.groups}
    threads = [
        thread
        for thread in threads
        if thread.mind_id == scope.mind_id and thread.audience in audiences
    ]
    if all(before.get(thread.pk) == 0 for thread in threads):
        return None
    # A database that is emptied hands out its thread ids again, but never a UUID.
    adventure_id, upheavals = threads[0].mind.adventure_id, threads[0].mind.upheavals
    if upheavals > _upheavals.get((adventure_id, scope.mind_id), 0):
        drop_cached(adventure_id)
        _upheavals[adventure_id, scope.mind_id] = upheavals
    shelves = []
    for thread in threads:
        with _catalogs.borrow((adventure_id, thread.pk, upheavals)) as catalog:
            _catch_up(catalog, thread)
            end = before.get(thread.pk)
            shelves.append(_lay_out(adventure_id, catalog, scope, thread, lookups, end))
    shelf = shelves[0] if len(shelves) == 1 else _join(shelves)
    return shelf if shelf.columns["wanted"].any() else None


def drop_cached(adventure_id: UUID) -> None:
    """Drop this process's cached text and vectors of an adventure's memories."""
    _catalogs.discard(lambda key: key[0] == adventure_id)
    drop_matrices(adventure_id)
    phrase_memory.cache_clear()
    quote_memory.cache_clear()


def _catch_up(catalog: KeywordIndex, thread: Thread) -> None:
    if thread.version <= catalog.version:
        return
    changed = Memory.objects.filter(thread=thread.pk, version__gt=catalog.version)
    # Asked along, so that a new turn, which has no claims yet, costs no second query.
    is_noted = Exists(Note.objects.filter(memory=OuterRef("pk")))
    entries = changed.values_list(*Entry._fields, is_noted)
    rows = entries.iterator() if catalog.version < 0 else entries  # A whole thread can be large.
    noted: dict[int, bool] = {}
    for batch in in_batches(rows, READ_ROWS):
        catalog.update(Entry._make(row[:-1]) for row in batch)
        noted |= {row[0]: row[-1] for row in batch}
    claims = read_passages(get_claims().filter(memory__in=changed)) if any(noted.values()) else {}
    for memory_id in noted:
        catalog.set_claims(memory_id, claims.get(memory_id, ()))
    catalog.version = thread.version


def _lay_out(
    adventure_id: UUID,
    catalog: KeywordIndex,
    scope: Scope,
    thread: Thread,
    lookups: Mapping[str, str],
    end: int | None,
) -> Candidates:
    readable = catalog.columns["valid"]
    if thread.audience not in scope.audiences:
        readable = readable & (catalog.columns["player"] == scope.player_id)
    slots = np.flatnonzero(readable)
    slots = slots[np.argsort(catalog.columns["position"][slots], kind="stable")]
    columns = {name: column[slots] for name, column in catalog.columns.items()}
    columns["wanted"] = columns["position"] < (np.inf if end is None else end)
    # Memories from outside a conversation, such as rumors, are not each other's neighbours.
    is_talk = thread.conversation_id is not None
    columns["line"] = np.full(len(slots), -thread.pk) if is_talk else columns["id"]

    rows = np.full(len(readable) + 1, -1)  # The last is for `NO_SLOT`.
    rows[slots] = np.arange(len(slots))
    passage_slots, lengths = catalog.copy_passages()
    passages = Passages(rows[passage_slots], lengths.astype(np.float32) / catalog.mean_length)
    found = {term: catalog.find_passages(term, word) for term, word in lookups.items()}
    postings = {term: each[passages.rows[each] >= 0] for term, each in found.items()}

    ids = catalog.columns["id"]
    skipped_ids = ids[~np.isin(ids, columns["id"][columns["wanted"]])]
    shown = [phrase_memory(*catalog.wordings[slot]) for slot in slots[~columns["wanted"]].tolist()]
    part = Part(
        thread.pk, len(ids), skipped_ids, frozenset(catalog.languages), catalog.claim_checksums
    )
    return Candidates(adventure_id, [part], shown, columns, passages, postings)


def _join(shelves: Sequence[Candidates]) -> Candidates:
    rows, postings = [], []
    first_row = first_passage = 0
    for shelf in shelves:
        rows.append(np.where(shelf.passages.rows < 0, -1, shelf.passages.rows + first_row))
        postings.append({term: each + first_passage for term, each in shelf.postings.items()})
        first_row += len(shelf)
        first_passage += len(shelf.passages.rows)
    lengths = np.concatenate([shelf.passages.lengths for shelf in shelves])
    return Candidates(
        shelves[0].adventure_id,
        [part for shelf in shelves for part in shelf.parts],
        [line for shelf in shelves for line in shelf.shown_lines],
        _join_arrays([shelf.columns for shelf in shelves]),
        Passages(np.concatenate(rows), lengths),
        _join_arrays(postings),
    )


def _join_arrays(parts: Sequence[Mapping[str, NDArray]]) -> dict[str, NDArray]:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
