"""Find the nearest embeddings: the only part of recall that differs by database."""

from dataclasses import dataclass
from heapq import nlargest
from threading import Lock
from typing import NamedTuple
from uuid import UUID

import numpy as np
from cachetools import TTLCache, cached
from django.db import connection, transaction
from numpy.typing import NDArray
from pgvector import HalfVector
from pgvector import Vector as FullVector

from inference.embedding.embedder import Vector
from memory.models.vectors import SHARED_VECTOR, STORED_FLOAT
from memory.recall.cache import Cache

CACHE_BYTES = 256 * 2**20
READ_ROWS = 2_000
# Room to spare when the matrix grows, so that it is seldom copied.
GROWTH = 1.5

# What all of a thread is about, such as its small talk, is near to any query. So this much of the
# thread's mean vector is taken off the query.
CENTERING = 0.6
# The mean of no more vectors than this says too little, and the first few after it count less.
FEWEST_CENTERED = 50

# Raw SQL: it runs in every recall, and building it would cost more than running it.
_SELECT_ADDED = f"""
    SELECT id, memory_id, checksum, {SHARED_VECTOR.format(row="memory_embedding")}
    FROM memory_embedding WHERE thread_id = %s AND embedder = %s AND id > %s ORDER BY id
"""


# Up to here, comparing with every vector is about as quick as the index.
EXACT_UP_TO_MEMORIES = 2_000
# The sizes of vector for which the migration makes an index.
INDEXED_DIMENSIONS = (384, 768, 1024)

# A thread's mean moves slowly, so PostgreSQL works it out from a sample, and seldom.
SUMMED_VECTORS = 5_000
SUM_SECONDS = 120
CACHED_SUMS = 1_000

_SUM = """
    SELECT sum(vector::vector)::text, count(*) FROM (
        SELECT vector FROM memory_embedding WHERE thread_id = %s AND embedder = %s LIMIT %s
    ) sample
"""
# One for each vector of the query, whose number takes the place of #N.
_SELECT = """(
    SELECT id, -(vector <#> %(vector#N)s::halfvec), memory_id, checksum,
        -(vector <#> %(center)s::halfvec)
    FROM memory_embedding
    WHERE thread_id = %(thread)s AND embedder = %(embedder)s
        AND memory_id <> ALL(%(skipped)s::bigint[]) AND {condition}
    ORDER BY {order} LIMIT %(count)s
)"""
# Negated, the distance can't be read from the index.
_EXACT = _SELECT.format(condition="true", order="-(vector <#> %(centered#N)s::halfvec) DESC")
_INDEXED = {
    size: _SELECT.format(
        condition=f"vector_dims(vector) = {size}",
        order=f"vector::halfvec({size}) <#> %(centered#N)s::halfvec",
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
    # Or several, as rows. A passage is then as near as it is to the nearest of them.
    vector: Vector
    count: int


class Near(NamedTuple):
    similarity: float
    memory_id: int
    checksum: int
    # What it loses for being more like the rest of its thread than most, or gains for being less.
    typicality: float = 0.0


class Center(NamedTuple):
    """What is taken off a query, and its product with the thread's mean vector."""

    vector: Vector
    usual: float


def find_center(total: Vector, count: int) -> Center:
    """Return the center of a thread with so many vectors, which add up to `total`."""
    mean = total / max(count, 1)
    vector = (CENTERING * max(0.0, 1 - FEWEST_CENTERED / max(count, 1)) * mean).astype(np.float32)
    return Center(vector, float(vector @ mean))


class Matrix:
    """A thread's vectors. It only grows: rows from before an edit have an outdated checksum."""

    def __init__(self) -> None:
        self.last_id = 0
        self.memory_ids = np.empty(0, np.int64)
        self.checksums = np.empty(0, np.int64)
        self.total = np.zeros(1, np.float32)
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
        self.total = self.total + self._vectors[start:end].sum(axis=0)
        self.last_id = ids[-1]


_matrices = Cache(Matrix, limit_bytes=CACHE_BYTES)


def search_sqlite(search: Search) -> list[Near]:
    """Search exactly with NumPy, over a cached copy of the thread's vectors."""
    with _matrices.borrow((search.adventure_id, search.thread_id, search.embedder_key)) as matrix:
        _catch_up(matrix, search)
        vectors, memory_ids, checksums = matrix.vectors, matrix.memory_ids, matrix.checksums
        center = find_center(matrix.total, len(vectors))
    rows = np.flatnonzero(~np.isin(memory_ids, search.skipped_ids))
    if not len(rows):
        return []
    # Not `@`, which would hand a large matrix to a pool of threads that spin afterwards.
    scores = np.vecdot(vectors[:, None], np.atleast_2d(search.vector) - center.vector).max(axis=1)
    if len(rows) > search.count:
        rows = rows[np.argpartition(scores[rows], -search.count)[-search.count :]]
    taken_off = np.vecdot(vectors[rows], center.vector)
    fields = (scores[rows] + taken_off, memory_ids[rows], checksums[rows], taken_off - center.usual)
    return list(map(Near, *(each.tolist() for each in fields)))


def drop_matrices(adventure_id: UUID) -> None:
    _matrices.discard(lambda key: key[0] == adventure_id)
    _read_center.cache_clear()


def _catch_up(matrix: Matrix, search: Search) -> None:
    # SQLite has one writer, so rows become visible in the order of their ids.
    with connection.cursor() as cursor:
        cursor.execute(_SELECT_ADDED, [search.thread_id, search.embedder_key, matrix.last_id])
        while rows := cursor.fetchmany(READ_ROWS):
            matrix.extend(rows)


def search_postgres(search: Search) -> list[Near]:
    """Search with pgvector: exactly in a short thread, and by an HNSW index in a long one."""
    indexed = _INDEXED.get(search.vector.shape[-1])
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
    vectors, center = np.atleast_2d(search.vector), _read_center(search)
    values = {
        "center": HalfVector(center.vector).to_text(),
        "thread": search.thread_id,
        "embedder": search.embedder_key,
        "skipped": search.skipped_ids.tolist(),
        "count": search.count,
    }
    for number, vector in enumerate(vectors):
        values[f"vector{number}"] = HalfVector(vector).to_text()
        values[f"centered{number}"] = HalfVector(vector - center.vector).to_text()
    selects = (query.replace("#N", str(number)) for number in range(len(vectors)))
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(selects), values)
        # In this order, a passage that several vectors found ends up with the nearest.
        rows = sorted(cursor.fetchall())
    found = {
        pk: Near(similarity, memory_id, checksum, taken_off - center.usual)
        for pk, similarity, memory_id, checksum, taken_off in rows
    }
    return nlargest(search.count, found.values(), lambda near: near.similarity - near.typicality)


def _name_center(search: Search) -> tuple:
    size = search.thread_size // FEWEST_CENTERED
    return search.adventure_id, search.thread_id, search.embedder_key, size


@cached(TTLCache(CACHED_SUMS, SUM_SECONDS), key=_name_center, lock=Lock())
def _read_center(search: Search) -> Center:
    total, count = None, 0
    if search.thread_size >= FEWEST_CENTERED:
        with connection.cursor() as cursor:
            cursor.execute(_SUM, [search.thread_id, search.embedder_key, SUMMED_VECTORS])
            total, count = cursor.fetchone()
    nothing = np.zeros(search.vector.shape[-1], np.float32)
    return find_center(FullVector.from_text(total).to_numpy() if total else nothing, count)


def find_nearest(search: Search) -> list[Near]:
    """Return as many passages as were asked for, if the thread has them, in any order."""
    is_postgres = connection.vendor == "postgresql"
    return search_postgres(search) if is_postgres else search_sqlite(search)
