"""Read, weigh and store a character's thoughts."""

from collections.abc import Iterable

from django.db.models import Q

from inference.tokens import clip_to_tokens
from memory.gists import condense
from memory.models import Memory
from memory.recent_history import read_memories
from personas.executive.tick_context import STILL_COUNTS, TickContext
from personas.models import Thought
from personas.models.executive import Musing

# Of each audience. Those that were said aloud stay a while, so that they aren't said again.
MOST_THOUGHTS = 60
FADED_WEIGHT = 0.02
WORDS_TOKENS = 70


def read_thoughts(moment: TickContext) -> list[Thought]:
    """Return the character's general thoughts and this talk's that those present may know."""
    thoughts = Thought.objects.filter(
        STILL_COUNTS,
        Q(talk__isnull=True) | Q(talk=moment.talk),
        character=moment.character,
        audience__in=moment.scope.audiences,
    )
    return list(thoughts.order_by("pk"))


def weigh_thoughts(thoughts: Iterable[Thought], now: float) -> dict[Thought, float]:
    weights = {thought: thought.weigh(now) for thought in thoughts if not thought.spent}
    return {thought: weight for thought, weight in weights.items() if weight >= FADED_WEIGHT}


def add_thoughts(moment: TickContext, held: list[Thought], offered: Iterable[Thought]) -> None:
    """Store those that aren't `held` already, and add them to that list."""
    known = {(thought.memory_id, thought.text) for thought in held}
    new = {(each.memory_id, each.text): each for each in offered}
    fresh = [thought for key, thought in new.items() if key not in known]
    for thought in fresh:
        thought.character, thought.arose_at = moment.character, moment.now
    held += Thought.objects.bulk_create(fresh)
    if len(held) > MOST_THOUGHTS * len(moment.scope.audiences):
        oldest, held[:] = held[: MOST_THOUGHTS // 2], held[MOST_THOUGHTS // 2 :]
        Thought.objects.filter(pk__in=[thought.pk for thought in oldest]).delete()


def put_in_words(musing: Musing) -> str:
    """Return what a thought or a goal is about, as it reads now."""
    if musing.memory_id is None:
        return clip_to_tokens(musing.text, WORDS_TOKENS)
    memories = read_memories(Memory.objects.filter(pk=musing.memory_id, valid=True))
    return "".join(
        memory.quote(condense(memory.text, WORDS_TOKENS)).removeprefix("> ") for memory in memories
    )
