"""A search by pgvector: exact in a short thread, and through an HNSW index in a long one."""

from django.db import connection, transaction
from pgvector import HalfVector

from memory.recall.nearest.search import Near, Search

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
# which doesn't know that distances are dear, would often rather sort.
_USE_INDEX = """
    SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true),
        set_config('hnsw.ef_search', %s, true), set_config('enable_sort', 'off', true)
"""


def find_nearest(search: Search) -> list[Near]:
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
