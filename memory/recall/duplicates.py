"""Telling a memory that says the same again from one that says something new."""

import re
from functools import lru_cache
from typing import NamedTuple

from memory.recall.terms import find_terms

SHARED_TERMS = 0.75
CACHED_LINES = 4_096

_CHANGES_THE_FACT = re.compile(
    r"\d|n't|^(?:no|not|never|nobodi|noth|none|cannot|without)$|[不没沒未無无]|ない|ませ"
)


class Wording(NamedTuple):
    terms: tuple[str, ...]
    distinct: frozenset[str]


@lru_cache(maxsize=CACHED_LINES)
def read_wording(line: str) -> Wording:
    terms = tuple(find_terms(line)) or (line,)
    return Wording(terms, frozenset(terms))


def is_repeat(first: Wording, second: Wording) -> bool:
    """Say whether one is the other with a few words added, none of them a number or a denial.

    A word that is swapped for another always makes a new fact, however long the rest.
    """
    short, long = (first, second) if len(first.terms) <= len(second.terms) else (second, first)
    if len(short.terms) < SHARED_TERMS * len(long.terms) or not short.distinct <= long.distinct:
        return False
    remaining = iter(long.terms)
    return all(term in remaining for term in short.terms) and not any(
        map(_CHANGES_THE_FACT.search, long.distinct - short.distinct)
    )
