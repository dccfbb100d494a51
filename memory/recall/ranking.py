"""How much each memory on a shelf has to do with a cue. The same on every database."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from memory.recall.cue import Cue
from memory.recall.dates import find_periods, mark_days
from memory.recall.shelf import Shelf

Scores = NDArray[np.floating]

# BM25's k1 and b.
SATURATION = 1.2
LENGTH_PENALTY = 0.5

# In each weight, 1 is worth a keyword that only one memory has.
MEANING = 4.0
SCENE = 0.7
SPEAKER = 0.5
DATE = 1.0
PLACE = 0.8
COMPANY = 0.5
IMPORTANCE = 0.3
# What a memory gets of the score of those one and two turns away.
NEIGHBOURS = (0.35, 0.2)


def score_memories(shelf: Shelf, cue: Cue, closeness: Scores) -> dict[str, Scores]:
    """Return the parts that add up to each row's score."""
    speakers = {
        term for term in cue.keywords if len(shelf.postings[f"by {term}"])
    }
    parts = {
        "keywords": score_keywords(shelf, cue.keywords),
        "meaning": MEANING * closeness,
        "scene": SCENE * score_keywords(shelf, cue.scene_keywords),
    }
    parts["neighbours"] = lend_to_neighbours(
        parts["keywords"] + parts["meaning"], shelf.columns["line"]
    )
    parts["speaker"] = SPEAKER * shelf.find_rows(cue.speaker_tags)
    parts["date"] = DATE * mark_days(shelf.columns["day"], find_periods(cue.text))
    parts["place"] = PLACE * shelf.find_rows(cue.place_tags)
    parts["importance"] = IMPORTANCE * shelf.columns["importance"] * (sum(parts.values()) > 0)
    return parts


def score_keywords(shelf: Shelf, terms: Iterable[str]) -> Scores:
    """Return the BM25 of each row's best passage."""
    rows, lengths = shelf.passages
    scores = np.zeros(len(shelf))
    found = [shelf.postings[term] for term in terms if len(shelf.postings[term])]
    if not found:
        return scores
    passage_scores = np.zeros(len(rows))
    for postings in found:
        passages, counts = np.unique(postings, return_counts=True)
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * lengths[passages])
        rarity = rate_rarity(len(passages), len(rows))
        passage_scores[passages] += rarity * counts * (SATURATION + 1) / (counts + damping)
    matched = np.flatnonzero(passage_scores)
    np.maximum.at(scores, rows[matched], passage_scores[matched])
    return scores


def rate_rarity(count: int, total: int) -> float:
    """Return 1 for what one in all has, down to nearly 0 for what all have."""
    return float(np.log((total + 1) / (count + 0.5)) / np.log((total + 1) / 1.5))


def lend_to_neighbours(scores: Scores, lines: NDArray[np.int64]) -> Scores:
    """Return what each row gains from those around it: an answer seldom repeats its question."""
    gains = np.zeros(len(scores))
    for distance, share in enumerate(NEIGHBOURS, 1):
        shares = share * (lines[distance:] == lines[:-distance])
        gains[distance:] += shares * scores[:-distance]
        gains[:-distance] += shares * scores[distance:]
    return gains
