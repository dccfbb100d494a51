"""Keep the beliefs that can fire a trigger, and find who holds each and where it began."""

from collections.abc import Sequence
from dataclasses import dataclass

from memory.models import Memory
from personas.beliefs.selectors import Belief
from personas.beliefs.weighing import Stance
from turns.database import in_batches
from turns.provenance import Citation


@dataclass(frozen=True)
class Conviction:
    """Something that a character has come to believe, and not merely heard."""

    npc: str
    text: str
    # Each teller's name, and last the believer's.
    chain: Sequence[str]
    audience: str
    # It tells of what a creator keeps hidden.
    secret: bool
    # The character's own memory of it, and that of the first witness.
    memory: Memory
    first_hand: Memory
    # It counts for as long as these do.
    citations: Sequence[Citation]


def read_convictions(beliefs: Sequence[Belief]) -> list[Conviction]:
    believed = [each for each in beliefs if each.stance == Stance.BELIEVED]
    rows = Memory.objects.select_related("mind__character__persona", "rumor__first_hand")
    memories = {
        memory.pk: memory
        for batch in in_batches({each.memory_id for each in believed})
        for memory in rows.filter(pk__in=batch, mind__character__isnull=False)
    }
    return [
        _describe(each, memories[each.memory_id]) for each in believed if each.memory_id in memories
    ]


def _describe(belief: Belief, memory: Memory) -> Conviction:
    persona = memory.mind.character.persona
    # What a character says itself, nobody told it.
    tellers = belief.chain[:-1] if belief.chain[-1:] == [persona.name] else belief.chain
    return Conviction(
        persona.slug,
        belief.text,
        [*tellers, persona.name],
        belief.audience,
        belief.secret,
        memory,
        memory.rumor.first_hand if hasattr(memory, "rumor") else memory,
        belief.citations,
    )
