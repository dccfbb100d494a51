"""An exact search by NumPy, over a copy of the thread's vectors that is kept in memory."""

from uuid import UUID

import numpy as np
from django.db import connection

from memory.models.vectors import SHARED_VECTOR, STORED_FLOAT
from memory.recall.cache import Cache
from memory.recall.nearest.search import Near, Search

CACHE_BYTES = 256 * 2**20
READ_ROWS = 2_000
# Room to spare when the matrix grows, so that it is seldom copied.
GROWTH = 1.5

# It runs in every recall and seldom finds much, so building it would cost more than running it.
_SELECT_ADDED = f"""
    SELECT id, memory_id, checksum, {SHARED_VECTOR.format(row="memory_embedding")}
    FROM memory_embedding WHERE thread_id = %s AND embedder = %s AND id > %s ORDER BY id
"""


class Matrix:
    """Only ever grows. The rows of a memory's old words are told apart by their checksum."""

    def __init__(self) -> None:
        self.last_id = 0
        self.memory_ids = np.empty(0, np.int64)
        self.checksums = np.empty(0, np.int64)
        self._vectors = np.empty((0, 0), np.float32)

    @property
    def vectors(self) -> np.ndarray:
        return self._vectors[: len(self.memory_ids)]

    @property
    def size_bytes(self) -> int:
        # Spare rows have never been written, and so take no memory.
        return self.vectors.nbytes + self.memory_ids.nbytes + self.checksums.nbytes

    def extend(self, rows: list[tuple]) -> None:
        ids, memory_ids, checksums, blobs = zip(*rows, strict=True)
        vectors = np.frombuffer(b"".join(blobs), STORED_FLOAT).reshape(len(rows), -1)
        start, end = len(self.memory_ids), len(self.memory_ids) + len(rows)
        if end > len(self._vectors):
            grown = np.empty((int(end * GROWTH), len(vectors[0])), np.float32)
            if start:
                grown[:start] = self.vectors
            self._vectors = grown
        self._vectors[start:end] = vectors
        self.memory_ids = np.append(self.memory_ids, memory_ids)
        self.checksums = np.append(self.checksums, checksums)
        self.last_id = ids[-1]


_matrices = Cache(Matrix, limit_bytes=CACHE_BYTES)


def find_nearest(search: Search) -> list[Near]:
    with _matrices.borrow((search.adventure_id, search.thread_id, search.embedder_key)) as matrix:
        _catch_up(matrix, search)
        vectors, memory_ids, checksums = matrix.vectors, matrix.memory_ids, matrix.checksums
    rows = np.flatnonzero(~np.isin(memory_ids, search.skipped_ids))
    if not len(rows):
        return []
    # Not `@`, which would hand a large matrix to a pool of threads that spin afterwards.
    similarities = np.vecdot(vectors, search.vector)
    if len(rows) > search.count:
        rows = rows[np.argpartition(similarities[rows], -search.count)[-search.count :]]
    return list(map(Near, *(each[rows].tolist() for each in (similarities, memory_ids, checksums))))


def drop_matrices(adventure_id: UUID) -> None:
    _matrices.discard(lambda key: key[0] == adventure_id)


def _catch_up(matrix: Matrix, search: Search) -> None:
    # SQLite has one writer, so rows become visible in the order of their ids.
    with connection.cursor() as cursor:
        cursor.execute(_SELECT_ADDED, [search.thread_id, search.embedder_key, matrix.last_id])
        while rows := cursor.fetchmany(READ_ROWS):
            matrix.extend(rows)
