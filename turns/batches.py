from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

# Few enough for one short write transaction, and for SQLite's limit on query parameters.
BATCH_ROWS = 200

T = TypeVar("T")


def in_batches(values: Iterable[T], size: int = BATCH_ROWS) -> Iterator[list[T]]:
    iterator = iter(values)
    while batch := list(islice(iterator, size)):
        yield batch
