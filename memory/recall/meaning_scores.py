"""Score candidate memories by how near their embeddings are to the cue's."""

import logging
from heapq import nlargest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inference.embedding.choice import get_ready_embedder
from inference.embedding.embedder import Embedder
from memory.recall.candidates import Candidates
from memory.recall.vector_search import Near, Search, find_nearest

NEAREST_PASSAGES = 100

logger = logging.getLogger(__name__)


class Meaning(NamedTuple):
    # For each row, from 0 for unrelated or unknown to 1 for the same.
    similarity: NDArray[np.floating]
    # The lowest similarity among the nearest passages. Only the excess over it is scored.
    ordinary: float = 0.0


def measure_meaning(shelf: Candidates, text: str) -> Meaning:
    """Score each candidate's similarity to the text. Without a working embedder, all are 0."""
    similarity = np.zeros(len(shelf))
    embedder = get_ready_embedder()
    if embedder is None or not embedder.can_read(text):
        return Meaning(similarity)

    nearest = _find_nearest(shelf, embedder, text)
    ids, checksums = shelf.columns["id"], shelf.columns["checksum"]
    candidates = np.flatnonzero(np.isin(ids, [near.memory_id for near in nearest]))
    wordings = zip(ids[candidates].tolist(), checksums[candidates].tolist(), strict=True)
    rows = dict(zip(wordings, candidates.tolist(), strict=True))
    # The worst first, so that a memory ends up with its best passage.
    for near in reversed(nearest):
        if (row := rows.get((near.memory_id, near.checksum))) is not None:
            similarity[row] = embedder.rescale(near.similarity)
    is_full = len(nearest) == NEAREST_PASSAGES
    return Meaning(similarity, embedder.rescale(nearest[-1].similarity) if is_full else 0.0)


def _find_nearest(shelf: Candidates, embedder: Embedder, text: str) -> list[Near]:
    try:
        vector = embedder.embed(text)
    except Exception:  # ONNX Runtime's errors share no base class.
        logger.exception("The embedder failed, so this recall goes by keywords.")
        return []
    searches = [
        Search(shelf.adventure_id, *part, embedder.key, vector, NEAREST_PASSAGES)
        for part in shelf.parts
        if part.size > len(part.skipped_ids)
    ]
    return nlargest(NEAREST_PASSAGES, (near for each in searches for near in find_nearest(each)))
