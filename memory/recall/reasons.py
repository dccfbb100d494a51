"""Explain in plain words why a memory was recalled."""

from collections.abc import Mapping

import numpy as np

from memory.recall.candidates import Candidates
from memory.recall.cue import Cue

NAMED_KEYWORDS = 5
# A part that is less than this share of the score goes unmentioned.
NOTABLE_SHARE = 0.08

_PHRASES = {
    "meaning": "close in meaning",
    "neighbours": "next to a match",
    "speaker": "said by someone named",
    "date": "from the date named",
    "place": "happened here",
    "company": "with someone present",
    "importance": "important",
    "update": "replaces an earlier match",
}


def explain_rows(
    shelf: Candidates, cue: Cue, parts_by_row: Mapping[int, Mapping[str, float]]
) -> dict[int, str]:
    """Return for each row something like: keywords "key", "oak"; happened here."""
    rows = list(parts_by_row)
    keywords = _find_shared_words(shelf, cue.keywords, rows)
    scene_words = _find_shared_words(shelf, cue.scene_keywords, rows)
    reasons = {}
    for row, parts in parts_by_row.items():
        phrases = _PHRASES | {
            "keywords": f"keyword{'s' * (len(keywords[row]) > 1)} {_quote(keywords[row])}",
            "scene": f"shares {_quote(scene_words[row])} with the scene",
        }
        least = NOTABLE_SHARE * sum(parts.values())
        reasons[row] = "; ".join(phrases[name] for name, part in parts.items() if part >= least)
    return reasons


def _find_shared_words(
    shelf: Candidates, words: Mapping[str, str], rows: list[int]
) -> dict[int, list[str]]:
    """Return for each row the words that it has, the rarest first."""
    shared: dict[int, list[str]] = {row: [] for row in rows}
    is_asked = np.zeros(len(shelf), np.bool_)
    is_asked[rows] = True
    for term in sorted(words, key=lambda term: len(shelf.postings[term])):
        having = shelf.passages.rows[shelf.postings[term]]
        for row in set(having[is_asked[having]].tolist()):
            shared[row].append(words[term])
    return shared


def _quote(words: list[str]) -> str:
    return ", ".join(f'"{word}"' for word in words[:NAMED_KEYWORDS])
