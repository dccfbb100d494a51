"""An in-memory inverted index of one thread's memories."""

from array import array
from collections.abc import Iterable, Sequence
from datetime import datetime
from sys import getsizeof, intern
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.recall.claim_passages import ClaimPassage
from memory.recall.languages import ENGLISH, LATIN_STEMMERS, detect_language, is_foreign
from memory.recall.terms import (
    compute_checksum,
    find_words,
    keep_keywords,
    split_passages,
    stem,
    tag_memory,
    tag_stem,
)

# What a term costs before its first passage: the string, its array and their place in a dict.
TERM_BYTES = 200
MEMORY_BYTES = 250
# The slot of a passage whose claim no longer counts.
NO_SLOT = -1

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
        # Those of all the passages that it has ever had.
        self.languages: set[str] = set()
        # For each memory's id, the checksums of the passages of its claims that count.
        self.claim_checksums: dict[int, frozenset[int]] = {}
        self._claim_passages: dict[int, range] = {}
        # The languages in which words are listed under `tag_stem`.
        self._stem_languages: set[str] = set()
        self._last_language = ENGLISH
        self._text_bytes = 0
        self._slots: dict[int, int] = {}
        self._passage_slots = array("i")
        self._passage_lengths = array("i")
        # A passage is listed once for each time that it has the term.
        self._postings: dict[str, array[int]] = {}
        self._posting_count = self._word_count = 0

    @property
    def size_bytes(self) -> int:
        return (
            (len(self.columns["id"]) + 2 * len(self.claim_checksums)) * MEMORY_BYTES
            + self._text_bytes
            + len(self._postings) * TERM_BYTES
            + self._posting_count * self._passage_slots.itemsize
        )

    @property
    def mean_length(self) -> float:
        """The mean number of terms in a passage."""
        return max(1.0, self._word_count / max(1, len(self._passage_lengths)))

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
                self.set_claims(entry.id, ())
            slot = self._slots[entry.id] = len(self.wordings)
            self.wordings.append(wording)
            self._text_bytes += getsizeof(entry.text)
            self._list_terms(slot, entry)
            added.append(row)
        for (name, kind), values in zip(_COLUMNS.items(), zip(*added, strict=True), strict=False):
            self.columns[name] = np.concatenate([self.columns[name], np.array(values, kind)])

    def set_claims(self, memory_id: int, passages: Sequence[ClaimPassage]) -> None:
        """Let these passages lead to a memory that is in the index, in place of any before."""
        checksums = frozenset(passage.checksum for passage in passages)
        if checksums == self.claim_checksums.get(memory_id, frozenset()):
            return
        for number in self._claim_passages.get(memory_id, ()):
            self._passage_slots[number] = NO_SLOT
        first = len(self._passage_slots)
        for passage in passages:
            words, language = self._read(passage.text)
            if not passage.is_quoted:
                # Only as tags, so that a term by itself finds just the turns that have it.
                tags = self._tag_stems(words, language if is_foreign(language) else ENGLISH)
                self._add_passage(self._slots[memory_id], len(words), tags)
        self._claim_passages[memory_id] = range(first, len(self._passage_slots))
        self.claim_checksums[memory_id] = checksums

    def find_passages(self, term: str, word: str = "") -> NDArray[np.int32]:
        """Return, in order, a passage for each time that it has the term.

        Given the word that the term came from, also find it in claims and in its foreign forms.
        """
        tags = [tag_stem(word, language) for language in self._stem_languages] if word else []
        found = np.array(self._postings.get(term, ()), np.int32)
        if more := [self._postings[tag] for tag in tags if tag in self._postings]:
            # A foreign word in the very same form is listed twice, and so counts for more.
            return np.sort(np.concatenate([found, *map(np.array, more)]))
        return found

    def copy_passages(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return the slot and the length of each passage."""
        return np.array(self._passage_slots), np.array(self._passage_lengths)

    def _list_terms(self, slot: int, entry: Entry) -> None:
        tags = tag_memory(entry.speaker, entry.addressee, entry.place)
        for passage in split_passages(entry.text):
            words, language = self._read(passage)
            terms = [*map(stem, words), *tags]
            if is_foreign(language) and LATIN_STEMMERS.get(language):
                terms += self._tag_stems(words, language)
            self._add_passage(slot, len(words), terms)

    def _read(self, passage: str) -> tuple[list[str], str]:
        """Return a passage's keywords and its language, which is noted."""
        words = find_words(passage)
        language = detect_language(words)
        self.languages.add(language)
        # A short line that gives no sign is most likely in the language of the one before.
        self._last_language = language or self._last_language
        return keep_keywords(words), self._last_language

    def _tag_stems(self, words: list[str], language: str) -> list[str]:
        self._stem_languages.add(language)
        return [tag_stem(word, language) for word in words]

    def _add_passage(self, slot: int, length: int, terms: list[str]) -> None:
        number = len(self._passage_slots)
        self._passage_slots.append(slot)
        self._passage_lengths.append(length)
        self._word_count += length
        self._posting_count += len(terms)
        for term in terms:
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
