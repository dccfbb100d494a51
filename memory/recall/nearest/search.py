from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from inference.embedding.embedder import Vector


@dataclass(frozen=True)
class Search:
    """Among the vectors that one embedder made of one thread."""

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
