"""Shelve the Long-term and Self lines that don't fit a prompt, so that only lookup finds them."""

from collections import Counter, defaultdict

from inference.prompts import Item
from memory.models import Note, Notebook, Thread
from memory.notebooks.prompt_sections import SHARES
from turns.database import in_batches
from turns.provenance import COUNTS

# The part of the context that the notebooks get together.
NOTEBOOKS_PART = 0.2
# The context for which lines are shelved when an adventure leaves its length to the model. A
# prompt with less room takes the most important of those that stand.
USUAL_CONTEXT_TOKENS = 4_000
# Keep a topic's current line and the one before it, so that an undo restores that at once.
STANDING_PER_TOPIC = 2


def shelve_overflow(thread: Thread) -> None:
    filed = thread.notes.filter(COUNTS, notebook__in=(Notebook.LONG_TERM, Notebook.SELF))
    notes = list(filed.defer("terms").order_by("-memory", "-pk"))
    context_tokens = thread.mind.adventure.context_tokens or USUAL_CONTEXT_TOKENS
    standing = _choose_standing(notes, context_tokens * NOTEBOOKS_PART)
    for shelved in (True, False):
        moving = (n.pk for n in notes if n.shelved != shelved and (n in standing) != shelved)
        for batch in in_batches(moving):
            Note.objects.filter(pk__in=batch).update(shelved=shelved)


def _choose_standing(newest_first: list[Note], tokens: float) -> set[Note]:
    topics = defaultdict(list)
    for note in newest_first:
        topics[note.player_id, note.topic].append(note)

    def rank(lines: list[Note]) -> tuple[bool, float]:
        # Saying again what one asked to have remembered doesn't make it matter less.
        return any(line.asked for line in lines), lines[0].importance

    used: Counter[tuple[str, int | None]] = Counter()
    standing: set[Note] = set()
    for lines in sorted(topics.values(), key=rank, reverse=True):
        current = lines[0]
        used[current.notebook, current.player_id] += Item(f"- {current.text}").tokens
        if used[current.notebook, current.player_id] <= tokens * SHARES[current.notebook]:
            standing.update(lines[:STANDING_PER_TOPIC])
    return standing
