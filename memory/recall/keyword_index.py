"""An in-memory inverted index of one thread's memories."""

from array import array
from collections.abc import Iterable
from datetime import datetime
from sys import getsizeof, intern
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.recall.terms import compute_checksum, find_terms, split_passages, tag_memory

# What a term costs before its first passage: the string, its array and their place in a dict.
TERM_BYTES = 200
MEMORY_BYTES = 250

_COLUMNS = {
    "id": np.int64,
    "checksum": np.int64,
    "position": np.int32,
    "valid": np.bool_,
    "player": np.int64,
    "second": np.int64,
    "importance": np.float32,
}


class Entry(NamedTuple):
    """The fields of a memory that the index reads."""

    id: int
    position: int
    valid: bool
    player_id: int | None
    at: datetime
    importance: float
    mode: str
    speaker: str
    addressee: str
    place: str
    text: str


class KeywordIndex:
    """Each memory has a slot in `columns`. An edit adds a new slot and invalidates the old one."""

    def __init__(self) -> None:
        self.version = -1
        self.columns: dict[str, NDArray] = {
            name: np.empty(0, kind) for name, kind in _COLUMNS.items()
        }
        # For each slot: mode, speaker, addressee and text.
        self.wordings: list[tuple[str, str, str, str]] = []
        self._text_bytes = 0
        self._slots: dict[int, int] = {}
        self._passage_slots = array("i")
        self._passage_lengths = array("i")
        # A passage is listed once for each time that it has the term.
        self._postings: dict[str, array[int]] = {}
        self._posting_count = 0

    @property
    def size_bytes(self) -> int:
        return (
            len(self.columns["id"]) * MEMORY_BYTES
            + self._text_bytes
            + len(self._postings) * TERM_BYTES
            + self._posting_count * self._passage_slots.itemsize
        )

    @property
    def mean_length(self) -> float:
        """The mean number of terms in a passage."""
        return max(1.0, self._posting_count / max(1, len(self._passage_lengths)))

    def update(self, entries: Iterable[Entry]) -> None:
        """Take in new and changed memories, each at most once."""
        added: list[tuple] = []
        for entry in entries:
            row = _describe(entry)
            wording = (
                intern(entry.mode),
                intern(entry.speaker),
                intern(entry.addressee),
                entry.text,
            )
            slot = self._slots.get(entry.id)
            if slot is not None and wording == self.wordings[slot]:
                for column, value in zip(self.columns.values(), row, strict=True):
                    column[slot] = value
                continue
            if slot is not None:
                self.columns["valid"][slot] = False
            slot = self._slots[entry.id] = len(self.wordings)
            self.wordings.append(wording)
            self._text_bytes += getsizeof(entry.text)
            self._list_terms(slot, entry)
            added.append(row)
        for (name, kind), values in zip(_COLUMNS.items(), zip(*added, strict=True), strict=False):
            self.columns[name] = np.concatenate([self.columns[name], np.array(values, kind)])

    def find_passages(self, term: str) -> NDArray[np.int32]:
        return np.array(self._postings.get(term, ()), np.int32)

    def copy_passages(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the slot and the length of each passage."""
        return np.array(self._passage_slots), np.array(self._passage_lengths)

    def _list_terms(self, slot: int, entry: Entry) -> None:
        tags = tag_memory(entry.speaker, entry.addressee, entry.place)
        for passage in split_passages(entry.text):
            terms = find_terms(passage)
            number = len(self._passage_slots)
            self._passage_slots.append(slot)
            self._passage_lengths.append(len(terms))
            self._posting_count += len(terms)
            for term in (*terms, *tags):
                if term not in self._postings:
                    self._postings[term] = array("i")
                self._postings[term].append(number)


def _describe(entry: Entry) -> tuple:
    return (
        entry.id,
        compute_checksum(entry.text),
        entry.position,
        entry.valid and bool(entry.text),
        entry.player_id or 0,
        int(entry.at.timestamp()),
        entry.importance,
    )
