"""The passages by which a claim leads to its turn: its sentence, and when it would matter."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import QuerySet

from memory.models import Note
from memory.recall.terms import PASSAGE_CHARACTERS, compute_checksum
from turns.provenance import COUNTS

# These bound the vectors of one memory, whatever a model wrote.
MOST_SITUATIONS = 3
MOST_PASSAGES = 24
# In a shorter turn than this, a quoted sentence isn't drowned, and its vector only adds noise.
SHORTEST_QUOTED_TURN = PASSAGE_CHARACTERS


class ClaimPassage(NamedTuple):
    note_id: int
    text: str
    # A claim that no model wrote only quotes its turn, and so has no keywords of its own.
    is_quoted: bool

    @property
    def checksum(self) -> int:
        return compute_checksum(self.text)


def get_claims() -> QuerySet[Note]:
    """Return the claims that count."""
    return Note.objects.filter(COUNTS).exclude(kind="")


def read_passages(claims: QuerySet[Note]) -> dict[int, list[ClaimPassage]]:
    """Return the passages of the claims, by the id of their memory."""
    fields = ("pk", "memory", "memory__text", "text", "words", "situations", "by_model")
    rows = claims.order_by("pk").values_list(*fields)
    found: dict[int, list[ClaimPassage]] = defaultdict(list)
    for pk, memory_id, turn, text, words, situations, by_model in rows:
        if by_model:
            lines = [line for line in map(str.strip, situations.splitlines()) if line]
            texts = [text, *lines[:MOST_SITUATIONS]]
        else:
            texts = [words or text] if len(turn) >= SHORTEST_QUOTED_TURN else []
        found[memory_id] += [ClaimPassage(pk, t[:PASSAGE_CHARACTERS], not by_model) for t in texts]
    return {memory_id: passages[:MOST_PASSAGES] for memory_id, passages in found.items()}
