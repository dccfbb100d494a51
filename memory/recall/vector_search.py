"""Find the nearest embeddings: the only part of recall that differs by database."""

from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np
from django.db import connection, transaction
from numpy.typing import NDArray
from pgvector import HalfVector

from inference.embedding.embedder import Vector
from memory.models.vectors import SHARED_VECTOR, STORED_FLOAT
from memory.recall.cache import Cache

CACHE_BYTES = 256 * 2**20
READ_ROWS = 2_000
# Room to spare when the matrix grows, so that it is seldom copied.
GROWTH = 1.5

# Raw SQL: it runs in every recall, and building it would cost more than running it.
_SELECT_ADDED = f"""
    SELECT id, memory_id, checksum, {SHARED_VECTOR.format(row="memory_embedding")}
    FROM memory_embedding WHERE thread_id = %s AND embedder = %s AND id > %s ORDER BY id
"""


# Up to here, comparing with every vector is about as quick as the index.
EXACT_UP_TO_MEMORIES = 2_000
# The sizes of vector for which the migration makes an index.
INDEXED_DIMENSIONS = (384, 768, 1024)

_SELECT = """
    SELECT -({column} <#> %(vector)s::halfvec) AS similarity, memory_id, checksum
    FROM memory_embedding
    WHERE thread_id = %(thread)s AND embedder = %(embedder)s
        AND memory_id <> ALL(%(skipped)s::bigint[]) AND {condition}
    ORDER BY {order} LIMIT %(count)s
"""
_EXACT = _SELECT.format(column="vector", condition="true", order="similarity DESC")
_INDEXED = {
    size: _SELECT.format(
        column=f"vector::halfvec({size})",
        condition=f"vector_dims(vector) = {size}",
        order=f"vector::halfvec({size}) <#> %(vector)s::halfvec",
    )
    for size in INDEXED_DIMENSIONS
}
# The index spans all threads, and by default stops after 40 rows of any of them. And the planner,
# which underrates the cost of distances, would often rather sort.
_USE_INDEX = """
    SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true),
        set_config('hnsw.ef_search', %s, true), set_config('enable_sort', 'off', true)
"""


@dataclass(frozen=True)
class Search:
    """A query over the vectors that one embedder made of one thread."""

    adventure_id: UUID
    thread_id: int
    thread_size: int
    # Memories that must not take up any of the `count` places.
    skipped_ids: NDArray[np.int64]
    embedder_key: str
    vector: Vector
    count: int


class Near(NamedTuple):
    similarity: float
    memory_id: int
    checksum: int


class Matrix:
    """A thread's vectors. It only grows: rows from before an edit have an outdated checksum."""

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


def search_sqlite(search: Search) -> list[Near]:
    """Search exactly with NumPy, over a cached copy of the thread's vectors."""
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


def search_postgres(search: Search) -> list[Near]:
    """Search with pgvector: exactly in a short thread, and by an HNSW index in a long one."""
    indexed = _INDEXED.get(len(search.vector))
    if indexed and search.thread_size > EXACT_UP_TO_MEMORIES:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(_USE_INDEX, [str(search.count)])
            found = _fetch(indexed, search)
            # Takes the settings back even inside a caller's transaction.
            transaction.set_rollback(True)
        # Even an iterative scan gives up when other threads' vectors crowd this one's out.
        if len(found) == search.count:
            return found
    return _fetch(_EXACT, search)


def _fetch(query: str, search: Search) -> list[Near]:
    values = {
        "vector": HalfVector(search.vector).to_text(),
        "thread": search.thread_id,
        "embedder": search.embedder_key,
        "skipped": search.skipped_ids.tolist(),
        "count": search.count,
    }
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return list(map(Near._make, cursor.fetchall()))


def find_nearest(search: Search) -> list[Near]:
    """Return as many passages as were asked for, if the thread has them, in any order."""
    is_postgres = connection.vendor == "postgresql"
    return search_postgres(search) if is_postgres else search_sqlite(search)
