"""Drop recalled memories that repeat the prompt or each other."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from memory.recall.term_cache import cache_terms
from memory.recall.terms import find_words, stem
from memory.recent_history import MemoryRow

SHARED_TERMS = 0.75

_CHANGES_THE_FACT = re.compile(
    r"\d|n't|^(?:no|not|never|nobodi|noth|none|cannot|without)$|[不没沒未無无]|ない|ませ"
)


class Wording(NamedTuple):
    terms: tuple[str, ...]
    distinct: frozenset[str]


def skip_repeats(
    memories: Iterable[MemoryRow], prompt_lines: Iterable[str], limit: int
) -> list[MemoryRow]:
    """Take memories until there are `limit` that repeat neither the prompt nor each other.

    Of two that say the same, the later is kept, for what was said between may have differed.
    """
    shown = list(map(read_wording, prompt_lines))
    kept: dict[Wording, MemoryRow] = {}
    for memory in memories:
        wording = read_wording(memory.line)
        if any(is_repeat(wording, other) for other in shown):
            continue
        twin = next((other for other in kept if is_repeat(wording, other)), wording)
        kept[twin] = max(kept.get(twin, memory), memory, key=lambda each: (each.at, each.id))
        if len(kept) == limit:
            break
    return list(kept.values())


@cache_terms(lambda wording: len(wording.terms))
def read_wording(line: str) -> Wording:
    # Common words count here: a lamp that is on is not one that is off.
    terms = tuple(map(stem, find_words(line))) or (line,)
    return Wording(terms, frozenset(terms))


def is_repeat(first: Wording, second: Wording) -> bool:
    """Say whether one is the other with a few words added, none of them a number or a denial.

    A word that is swapped for another always makes a new fact, however long the rest.
    """
    if not (first.distinct <= second.distinct or second.distinct <= first.distinct):
        return False
    short, long = (first, second) if len(first.terms) <= len(second.terms) else (second, first)
    if len(short.terms) < SHARED_TERMS * len(long.terms):
        return False
    remaining = iter(long.terms)
    return all(term in remaining for term in short.terms) and not any(
        map(_CHANGES_THE_FACT.search, long.distinct - short.distinct)
    )
