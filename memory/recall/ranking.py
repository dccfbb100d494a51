"""Rank candidate memories against a cue. The ranking is the same on every database."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memory.recall.candidates import Candidates
from memory.recall.cue import Cue
from memory.recall.dates import score_dates
from memory.recall.keyword_scores import rate_rarity, score_keywords, weigh_terms
from memory.recall.meaning_scores import Meaning

Scores = NDArray[np.floating]

# In each weight, 1 is worth a keyword that only one memory has.
MEANING = 4.5
SPEAKER = 1.5
DATE = 1.0
IMPORTANCE = 0.2
# What a memory gets of the score of the one this many turns before it, or if negative after it.
NEIGHBOURS = {1: 0.4, -1: 0.25, 2: 0.25, -2: 0.25}

# A match is no coincidence if it has this share of the text's keywords, within these bounds.
CONVINCING_SHARE = 0.3
CONVINCING_KEYWORDS = (2.0, 3.0)
LEAST_TRUST = 0.2

# How far a turn is lifted above an earlier one whose fact it replaces.
UPDATE_LEAD = 0.01

# The scene has a low weight beside the text, but every third hit is reserved for it.
SCENE = 0.2
SCENE_EVERY = 3
SCENE_HITS = 40
# What the scene's other words count for, beside its names.
SCENE_DETAIL = 0.5

# With less evidence than this of every kind, a memory has plainly nothing to do with the cue.
RELEVANT_EVIDENCE = 0.3
RELEVANT_SIMILARITY = 0.2
# A person's search needs more: a word that is nowhere comes up to 0.25 from some short line.
MATCHING_SIMILARITY = 0.3


class Ranking(NamedTuple):
    # These add up to each row's score.
    parts: dict[str, Scores]
    relevant: NDArray[np.bool_]


def find_speakers(shelf: Candidates, cue: Cue) -> set[str]:
    """Return the terms of the cue's text that name someone who has spoken."""
    return {
        term
        for term, tags in cue.speaker_tags.items()
        if any(len(shelf.postings[tag]) for tag in tags)
    }


def rank_memories(shelf: Candidates, cue: Cue, meaning: Meaning) -> Ranking:
    lines = shelf.columns["line"]
    keywords = score_keywords(shelf, cue.keywords)
    subjects = find_speakers(shelf, cue) - cue.addressed
    has_meaning = meaning.similarity.any()
    trust = _trust_keywords(shelf, cue, keywords) if has_meaning and not subjects else 1.0

    parts = {
        "keywords": trust * keywords,
        "meaning": MEANING * np.maximum(0, meaning.similarity - meaning.ordinary),
    }
    parts["neighbours"] = trust * score_neighbours(parts["keywords"] + parts["meaning"], lines)
    parts["speaker"] = SPEAKER * shelf.find_rows(
        [tag for term in subjects for tag in cue.speaker_tags[term]]
    )
    parts["date"] = DATE * score_dates(shelf.columns, cue.text, cue.now)
    scores = add_up(parts.values())
    parts["importance"] = trust * IMPORTANCE * shelf.columns["importance"] * (scores > 0)
    relevant = (
        (keywords >= RELEVANT_EVIDENCE)
        | (meaning.similarity >= RELEVANT_SIMILARITY)
        | (parts["neighbours"] + parts["speaker"] + parts["date"] >= RELEVANT_EVIDENCE)
    )
    if cue.scene_keywords or cue.place or cue.people:
        scene_parts = _score_scene(shelf, cue)
        scene = add_up(scene_parts.values())
        weights = _reserve_room(scores * shelf.columns["wanted"], scene)
        for name, part in scene_parts.items():
            parts[name] = parts.get(name, 0) + weights * part
        relevant |= scene >= RELEVANT_EVIDENCE
    return Ranking(parts, relevant)


def find_matches(ranking: Ranking, meaning: Meaning) -> NDArray[np.bool_]:
    """Mark the rows that have a word, speaker or date of the cue, or are near it in meaning."""
    named = add_up(ranking.parts[name] for name in ("keywords", "speaker", "date"))
    return (named > 0) | (meaning.similarity >= MATCHING_SIMILARITY)


def score_updates(
    shelf: Candidates, scores: Scores, replacements: Mapping[int, Collection[int]]
) -> Scores:
    """Return what each row needs to stand above those that it replaces, which are given by id."""
    ids, gains = shelf.columns["id"], np.zeros(len(shelf))
    new_ids = list(set().union(*replacements.values()))
    involved = np.flatnonzero(np.isin(ids, [*replacements, *new_ids]) & shelf.columns["wanted"])
    rows = dict(zip(ids[involved].tolist(), involved.tolist(), strict=True))
    # Oldest first, because a turn that replaces one fact may state another that is past too.
    for past_id in sorted(replacements):
        needed = scores[rows[past_id]] + gains[rows[past_id]] + UPDATE_LEAD
        for row in (rows[pk] for pk in replacements[past_id] if pk in rows):
            gains[row] = max(gains[row], needed - scores[row])
    return gains


def score_neighbours(scores: Scores, lines: NDArray[np.int64]) -> Scores:
    """Give each row part of its neighbours' scores, as an answer seldom repeats its question."""
    gains = np.zeros(len(scores))
    lenders = np.flatnonzero(scores)
    for distance, share in NEIGHBOURS.items():
        inside = lenders[(lenders + distance >= 0) & (lenders + distance < len(scores))]
        beside = inside[lines[inside] == lines[inside + distance]]
        gains[beside + distance] += share * scores[beside]
    return gains


def find_best(scores: Scores, count: int) -> NDArray[np.intp]:
    """Return the rows with the highest scores above 0, best first. In a tie, the later wins."""
    rows = np.flatnonzero(scores > 0)
    if len(rows) > count:
        rows = rows[scores[rows] >= np.partition(scores[rows], -count)[-count]]
    return rows[np.argsort(scores[rows], kind="stable")][::-1][:count]


def _trust_keywords(shelf: Candidates, cue: Cue, keywords: Scores) -> float:
    """Return the weight of keyword matches, by how much of the text the best one covers.

    If no memory has most of them, such matches as there are came by chance, and must not crowd out
    a memory that shares only meaning: "Shall we take the ferry?", "I nearly drowned once."
    """
    if not (best := keywords.max(initial=0, where=shelf.columns["wanted"])):
        return LEAST_TRUST
    whole = weigh_terms(shelf, cue.keywords)
    matched_share = best / min(whole, np.clip(CONVINCING_SHARE * whole, *CONVINCING_KEYWORDS))
    return float(np.clip(matched_share**2, LEAST_TRUST, 1))


def _score_scene(shelf: Candidates, cue: Cue) -> dict[str, Scores]:
    wanted = shelf.columns["wanted"]

    def score_words(terms: Collection[str]) -> Scores:
        # Capped, or a long description would outweigh everything by its length alone.
        scores = score_keywords(shelf, terms) * wanted
        return scores / max(1, scores.max())

    def score_tags(tags: Iterable[str]) -> Scores:
        scores = np.zeros(len(shelf))
        for tag in tags:
            rows = shelf.find_rows([tag]) & wanted
            scores[rows] += rate_rarity(int(rows.sum()), len(shelf))
        return scores

    names = score_words(cue.scene_names)
    words = names + SCENE_DETAIL * score_words(cue.scene_keywords.keys() - cue.scene_names.keys())
    parts = {
        "scene": words,
        "neighbours": score_neighbours(words, shelf.columns["line"]) * wanted,
        "place": score_tags(cue.place_tags),
        "company": score_tags(cue.company_tags),
    }
    # Of all that happened at a place, what mattered comes back first.
    parts["importance"] = shelf.columns["importance"] * np.minimum(1, add_up(parts.values()))
    return parts


def _reserve_room(scores: Scores, scene: Scores) -> Scores:
    """Return weights for the scene scores that lift the best into their reserved places."""
    weights = np.full(len(scene), SCENE)
    lifted = find_best(scene * (scene >= RELEVANT_EVIDENCE), SCENE_HITS)
    others = SCENE_EVERY - 1
    rivals = scores[find_best(scores, others * len(lifted))][others - 1 :: others]
    lifted = lifted[: len(rivals)]
    weights[lifted] = np.maximum(SCENE, (rivals - scores[lifted]) / scene[lifted])
    return weights


def add_up(parts: Iterable[Scores]) -> Scores:
    first, *rest = parts
    return sum(rest, first)
