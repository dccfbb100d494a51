"""Score candidate memories by how near their embeddings are to the cue's."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.embedding.choice import get_ready_embedder, get_second_loader
from inference.embedding.embedder import Embedder
from inference.models import load_choice_once
from memory.recall.candidates import Candidates, Part
from memory.recall.embedders import read_language
from memory.recall.languages import ENGLISH, is_foreign
from memory.recall.long_cues import split_cue
from memory.recall.vector_search import Search, find_nearest

NEAREST_PASSAGES = 100
# The multilingual embedder spreads its similarities wider, and is less often right.
SECOND_WEIGHT = 0.75

logger = logging.getLogger(__name__)


class Meaning(NamedTuple):
    # For each row, from 0 for unrelated or unknown to 1 for the same.
    similarity: NDArray[np.floating]
    # The similarity that would put a row last among the nearest. Only the excess over it is scored.
    ordinary: NDArray[np.floating] | float = 0.0


class _Match(NamedTuple):
    """A passage that was found, on a scale that all embedders share."""

    # Its similarity, less what it owes to being like the rest of its thread.
    score: float
    similarity: float
    memory_id: int
    checksum: int


def measure_meaning(shelf: Candidates, text: str) -> Meaning:
    """Score each candidate's similarity to the text. Without a working embedder, all are 0."""
    similarity, ordinary = np.zeros(len(shelf)), np.zeros(len(shelf))
    nearest = nlargest(NEAREST_PASSAGES, _find_matches(shelf, split_cue(text)))
    lowest = nearest[-1].score if len(nearest) == NEAREST_PASSAGES else 0.0
    ids, checksums = shelf.columns["id"], shelf.columns["checksum"]
    candidates = np.flatnonzero(np.isin(ids, [match.memory_id for match in nearest]))
    rows = dict(zip(ids[candidates].tolist(), candidates.tolist(), strict=True))
    # The worst first, so that a memory ends up with its best passage.
    for score, alike, memory_id, checksum in reversed(nearest):
        row = rows.get(memory_id)
        if row is not None and (checksum == checksums[row] or shelf.has_claim(memory_id, checksum)):
            similarity[row], ordinary[row] = alike, alike - score + lowest
    return Meaning(similarity, ordinary)


def _find_matches(shelf: Candidates, pieces: list[str]) -> Iterator[_Match]:
    """Search each thread with every embedder whose vectors it may have."""
    parts = [part for part in shelf.parts if part.size > len(part.skipped_ids)]
    mixed = [part for part in parts if part.has_foreign]
    with load_choice_once() if mixed else nullcontext():
        first, loader = get_ready_embedder(), get_second_loader() if mixed else None
    if first is None:
        return
    if loader and (second := loader.wait(0)):
        yield from _search(shelf, mixed, second, pieces, SECOND_WEIGHT)
        is_english = not all(is_foreign(read_language(piece)) for piece in pieces)
        parts = [p for p in parts if not p.has_foreign or (is_english and ENGLISH in p.languages)]
    yield from _search(shelf, parts, first, pieces)


def _search(
    shelf: Candidates,
    parts: Sequence[Part],
    embedder: Embedder,
    pieces: list[str],
    weight: float = 1,
) -> Iterator[_Match]:
    if not parts or not (readable := list(filter(embedder.can_read, pieces))):
        return
    try:
        vectors = np.array([embedder.embed(piece) for piece in readable])
    except Exception:  # ONNX Runtime's errors share no base class.
        logger.exception("The embedder failed, so this recall goes by keywords.")
        return
    for part in parts:
        thread = (shelf.adventure_id, part.thread_id, part.size, part.skipped_ids)
        for near in find_nearest(Search(*thread, embedder.key, vectors, NEAREST_PASSAGES)):
            score = weight * embedder.rescale(near.similarity - near.typicality)
            yield _Match(score, embedder.rescale(near.similarity), near.memory_id, near.checksum)
