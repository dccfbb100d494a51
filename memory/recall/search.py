"""The entry point of recall: find the memories that are relevant to a cue."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from django.db.models import QuerySet

from memory.models import Memory, Thread
from memory.recall.candidates import Candidates, load_candidates
from memory.recall.cue import Cue
from memory.recall.duplicates import skip_repeats
from memory.recall.meaning_scores import measure_meaning
from memory.recall.past_facts import find_replacements
from memory.recall.ranking import (
    Ranking,
    add_up,
    find_best,
    find_matches,
    find_speakers,
    rank_memories,
    score_updates,
)
from memory.recall.reasons import explain_rows
from memory.recent_history import MemoryRow, prepared_memories
from memory.scope import Scope
from turns.database import in_batches

__all__ = ["MAX_HITS", "Cue", "Hit", "recall"]

MAX_HITS = 500
# Read along with those asked for, so that a few repeats don't cost another query.
SPARE_ROWS = 5
# Likewise when facts are checked for being past, for which there is no second query.
SPARE_CHECKED_ROWS = 40
# Given more ids than this, or no order, SQLite reads the whole thread instead of looking them up.
MAX_PAGE_ROWS = 64


@dataclass(frozen=True)
class Hit:
    memory: MemoryRow
    score: float
    # In plain words, for the inspector.
    why: str
    # What adds up to the score.
    parts: dict[str, float]
    # A later turn has replaced a fact that it states.
    past: bool = False


def recall(
    scope: Scope,
    cue: Cue,
    *,
    limit: int,
    threads: Sequence[Thread] | None = None,
    before: Mapping[int, int] | None = None,
    for_prompt: bool = False,
    matches_only: bool = False,
) -> list[Hit]:
    """Return the memories in the scope that have to do with the cue, best first.

    `threads` are the scope's, if freshly read. `before` gives for a thread's id the position from
    which its memories are in the prompt already, and so are skipped. `for_prompt` also skips
    repeats and weak hits. `matches_only` is for a person's search, which may well find nothing.
    Caches keep what is read, so don't call it on uncommitted memories.
    """
    limit, before = min(limit, MAX_HITS), before or {}
    threads = list(scope.get_threads().select_related("mind")) if threads is None else threads
    shelf = load_candidates(scope, threads, cue.terms, before, cue.words) if limit > 0 else None
    if shelf is None:
        return []

    meaning = measure_meaning(shelf, cue.phrase_subject(find_speakers(shelf, cue)))
    ranking = rank_memories(shelf, cue, meaning)
    eligible = shelf.columns["wanted"] & ranking.relevant if for_prompt else shelf.columns["wanted"]
    if matches_only:
        eligible = eligible & find_matches(ranking, meaning)
    scores = add_up(ranking.parts.values())
    rows = find_best(scores * eligible, MAX_HITS)
    likely = shelf.columns["id"][rows[: limit + SPARE_CHECKED_ROWS]].tolist()
    replacements = find_replacements(scope, threads, likely)
    if replacements:
        gains = ranking.parts["update"] = score_updates(shelf, scores, replacements)
        rows = find_best((scores + gains) * (eligible | (gains > 0)), MAX_HITS)
    ranked = dict(zip(shelf.columns["id"][rows].tolist(), rows.tolist(), strict=True))

    found = _read_in_order(scope, ranked, page_rows=limit + (SPARE_ROWS if for_prompt else 0))
    if for_prompt:
        memories = skip_repeats(found, shelf.shown_lines, limit)
    else:
        memories = list(islice(found, limit))
    by_row = {ranked[memory.id]: memory for memory in memories}
    return _make_hits(by_row, shelf, cue, ranking, replacements)


def _read_in_order(scope: Scope, ids: Iterable[int], *, page_rows: int) -> Iterator[MemoryRow]:
    for page in in_batches(ids, min(page_rows, MAX_PAGE_ROWS)):
        allowed = {memory.id: memory for memory in _read_allowed(scope, page)}
        yield from (allowed[pk] for pk in page if pk in allowed)


@prepared_memories
def _read_allowed(scope: Scope, ids: Collection[int]) -> QuerySet[Memory]:
    return scope.get_memories().filter(pk__in=ids).order_by("pk")


def _make_hits(
    memories: Mapping[int, MemoryRow],
    shelf: Candidates,
    cue: Cue,
    ranking: Ranking,
    past_ids: Container[int],
) -> list[Hit]:
    parts = {
        row: {name: float(part[row]) for name, part in ranking.parts.items() if part[row]}
        for row in memories
    }
    reasons = explain_rows(shelf, cue, parts)
    hits = [
        Hit(memory, sum(parts[row].values()), reasons[row], parts[row], memory.id in past_ids)
        for row, memory in memories.items()
    ]
    return sorted(hits, key=lambda hit: -hit.score)
