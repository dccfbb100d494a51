from typing import Any

import numpy as np
from django.db import models
from django.db.backends.base.base import BaseDatabaseWrapper
from numpy.typing import NDArray
from pgvector import HalfVector

from memory.models.bank import Memory, Thread
from memory.models.notes import Note

KEY_LENGTH = 16
STORED_FLOAT = np.dtype("<f2")
# Every witness of a turn has the same vectors, so on SQLite only the first row with a digest holds
# one. Triggers empty the later rows, and pass the vector on when the first row is deleted.
SHARED_VECTOR = """coalesce(nullif({row}.vector, x''), (
    SELECT holder.vector FROM memory_embedding holder
    WHERE holder.digest = {row}.digest ORDER BY holder.id LIMIT 1
))"""


class HalfVectorField(models.Field):
    """An array of 16-bit floats: pgvector's `halfvec` on PostgreSQL, and its bytes on SQLite."""

    def db_type(self, connection: BaseDatabaseWrapper) -> str:
        return "halfvec" if connection.vendor == "postgresql" else "blob"

    def get_db_prep_value(
        self, value: Any, connection: BaseDatabaseWrapper, prepared: bool = False
    ) -> str | bytes:
        if connection.vendor == "postgresql":
            return HalfVector(value).to_text()
        return np.asarray(value, STORED_FLOAT).tobytes()

    def select_format(self, compiler: Any, sql: str, params: Any) -> tuple[str, Any]:
        if compiler.connection.vendor == "sqlite":
            sql = SHARED_VECTOR.format(row=sql.rpartition(".")[0])
        return sql, params

    def from_db_value(self, value: str | bytes, *_: Any) -> NDArray[np.float16]:
        if isinstance(value, str):
            return HalfVector.from_text(value).to_numpy()
        return np.frombuffer(value, STORED_FLOAT)


class Embedding(models.Model):
    """The meaning of a passage of a memory, or of a claim that leads to it. Rows never change."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="embeddings", db_index=False)
    # A copy of the memory's, which spares searches a join.
    thread = models.ForeignKey(Thread, models.CASCADE, related_name="+")
    note = models.ForeignKey(
        Note, models.CASCADE, null=True, blank=True, related_name="+", db_index=False
    )
    passage = models.PositiveSmallIntegerField()
    embedder = models.CharField(max_length=KEY_LENGTH)
    # Of the memory's whole text or the claim's passage. Once that differs, the row doesn't count.
    checksum = models.BigIntegerField()
    # Of the embedder and the passage's words, which need not be embedded again for another mind.
    digest = models.BigIntegerField(db_index=True)
    vector = HalfVectorField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["memory", "passage"], name="one_vector_per_passage"),
        )
        indexes = (
            models.Index(
                fields=["note"], condition=models.Q(note__isnull=False), name="claim_vectors"
            ),
        )

    def __str__(self) -> str:
        return f"Passage {self.passage} of memory {self.memory_id}"


class Bookmark(models.Model):
    """How far a thread is embedded, with its memories in order of version and then id."""

    thread = models.OneToOneField(Thread, models.CASCADE, primary_key=True, related_name="bookmark")
    embedder = models.CharField(max_length=KEY_LENGTH, blank=True)
    version = models.PositiveBigIntegerField(default=0)
    # The last memory done of that version, or empty if all are.
    last_id = models.BigIntegerField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Thread {self.thread_id} to version {self.version}"
