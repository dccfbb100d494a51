"""BM25, scaled so that a keyword that only one memory has scores about 1."""

from collections.abc import Iterable
from math import log

import numpy as np
from numpy.typing import NDArray

from memory.recall.candidates import Candidates

# BM25's k1 and b.
SATURATION = 1.2
LENGTH_PENALTY = 0.5
# A word is not common for being in each of a mind's three memories.
SMALLEST_SAMPLE = 50


def score_keywords(shelf: Candidates, terms: Iterable[str]) -> NDArray[np.floating]:
    """Return the score of each row's best passage."""
    rows, lengths = shelf.passages
    scores = np.zeros(len(shelf))
    found = [shelf.postings[term] for term in sorted(terms) if len(shelf.postings[term])]
    if not found:
        return scores
    # All terms in one pass. A term's passages are in order, so its repeats in one are adjacent.
    term_numbers = np.repeat(np.arange(len(found)), list(map(len, found)))
    occurrences = np.concatenate(found)
    firsts = np.flatnonzero(np.diff(occurrences + term_numbers * len(rows), prepend=-1))
    passages, term_numbers = occurrences[firsts], term_numbers[firsts]
    counts = np.diff(firsts, append=len(occurrences))

    rarities = np.array([rate_rarity(count, len(shelf)) for count in np.bincount(term_numbers)])
    damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths[passages])
    gains = rarities[term_numbers] * counts * (SATURATION + 1) / (counts + damping)
    np.maximum.at(scores, rows[passages], np.bincount(passages, gains)[passages])
    return scores


def weigh_terms(shelf: Candidates, terms: Iterable[str]) -> float:
    """Return about what a memory that had all of the terms would score."""
    return sum(rate_rarity(len(shelf.postings[term]), len(shelf)) for term in terms)


def rate_rarity(count: int, total: int) -> float:
    """Return 1 for what one in all has, down to nearly 0 for what all have."""
    total = max(total, count, SMALLEST_SAMPLE) + 1
    return log(total / (count + 0.5)) / log(total / 1.5)
