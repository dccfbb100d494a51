"""Finding the memories that a moment calls for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from django.db.models import Q
from numpy.typing import NDArray

from memory.models import Mind, Thread
from memory.recall import ranking
from memory.recall.cue import Cue
from memory.recall.duplicates import is_repeat, read_wording
from memory.recall.shelf import Shelf, build_shelf
from memory.recent import Recollection, phrase_memory, read_memories
from memory.scope import Scope
from turns.batches import in_batches

__all__ = ["MAX_HITS", "Cue", "Hit", "recall"]

MAX_HITS = 500
# Below this score, a memory has plainly nothing to do with the cue.
RELEVANT_SCORE = 0.35
NAMED_KEYWORDS = 5
# A smaller part than this is left out of the explanation.
NOTABLE_SHARE = 0.1

_REASONS = {
    "meaning": "close in meaning",
    "neighbours": "next to a match",
    "speaker": "said by someone named",
    "date": "from the date named",
    "place": "happened here",
    "company": "with someone present",
    "importance": "important",
}


@dataclass(frozen=True)
class Hit:
    memory: Recollection
    score: float
    # In plain words, for the inspector.
    why: str
    # What adds up to the score.
    parts: dict[str, float]


def recall(
    scope: Scope,
    cue: Cue,
    *,
    limit: int,
    threads: Sequence[Thread] | None = None,
    before: Mapping[int, int] | None = None,
    for_prompt: bool = False,
) -> list[Hit]:
    """Return the memories in the scope that have to do with the cue, best first.

    `threads` are the scope's, if freshly read. `before` gives for a thread's id the position from
    which its memories are in the prompt already, and so are skipped. `for_prompt` also skips
    repeats and weak hits. Caches take in what is read, so don't call it on uncommitted memories.
    """
    limit = min(limit, MAX_HITS)
    audiences = scope.audiences + scope.groups
    threads = [
        thread
        for thread in (scope.get_threads() if threads is None else threads)
        if thread.mind_id == scope.mind_id and thread.audience in audiences
    ]
    if limit <= 0 or not threads:
        return []
    adventure_id = Mind.objects.values_list("adventure", flat=True).get(pk=scope.mind_id)
    shelf = build_shelf(adventure_id, scope, threads, cue.terms, before or {})
    if not shelf.columns["wanted"].any():
        return []

    parts = ranking.score_memories(shelf, cue, np.zeros(len(shelf)))
    rows = _pick_rows(shelf, sum(parts.values()), RELEVANT_SCORE if for_prompt else 0)
    found = _read_rows(scope, shelf, rows, page_rows=limit * 2 if for_prompt else limit)
    if for_prompt:
        found = _skip_repeats(found, _read_prompt_lines(scope, before or {}), limit)
    picks = [pick for _, pick in zip(range(limit), found, strict=False)]
    return _explain(picks, shelf, cue, parts)


Pick = tuple[int, Recollection]


def _pick_rows(shelf: Shelf, scores: NDArray, least: float) -> list[int]:
    """Return the best rows in order. Of two that tie, the later comes first."""
    rows = np.flatnonzero(shelf.columns["wanted"] & (scores > least))
    if len(rows) > MAX_HITS:
        rows = rows[scores[rows] >= np.partition(scores[rows], -MAX_HITS)[-MAX_HITS]]
    return rows[np.lexsort((shelf.columns["id"][rows], scores[rows]))][::-1][:MAX_HITS].tolist()


def _read_rows(scope: Scope, shelf: Shelf, rows: list[int], *, page_rows: int) -> Iterator[Pick]:
    for page in in_batches(rows, page_rows):
        ids = shelf.columns["id"][page].tolist()
        allowed = {each.id: each for each in read_memories(scope.get_memories().filter(pk__in=ids))}
        yield from ((row, allowed[pk]) for row, pk in zip(page, ids, strict=True) if pk in allowed)


def _read_prompt_lines(scope: Scope, before: Mapping[int, int]) -> list[str]:
    if not before:
        return []
    ends = [Q(thread=thread_id, position__gte=start) for thread_id, start in before.items()]
    shown = scope.get_memories().filter(Q(*ends, _connector=Q.OR))
    return [phrase_memory(*row) for row in shown.values_list("mode", "speaker", "addressee", "text")]


def _skip_repeats(found: Iterator[Pick], prompt_lines: list[str], limit: int) -> Iterator[Pick]:
    said = list(map(read_wording, prompt_lines))
    for row, memory in found:
        wording = read_wording(memory.line)
        if not any(is_repeat(wording, other) for other in said):
            said.append(wording)
            yield row, memory


def _explain(picks: list[Pick], shelf: Shelf, cue: Cue, parts: Mapping[str, NDArray]) -> list[Hit]:
    rows = [row for row, _ in picks]
    picked = {name: part[rows].tolist() for name, part in parts.items()}
    hits = []
    for number, (_, memory) in enumerate(picks):
        own = {name: values[number] for name, values in picked.items() if values[number]}
        why = "; ".join(_REASONS.get(name, name) for name in own)
        hits.append(Hit(memory, sum(own.values()), why, own))
    return hits
