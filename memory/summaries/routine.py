"""Telling events from routine, so that a model-free summary doesn't fill up with repeats."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean

from memory.recall.terms import find_terms
from memory.salience import score_sentence


def discount_routine(passages: Iterable[str]) -> Callable[[str], float]:
    """Return a score for these passages that falls as others among them use the same words."""
    terms = [(passage, set(find_terms(passage))) for passage in passages]
    spread = Counter(term for _, own in terms for term in own)
    novelties = {
        passage: fmean(1 / spread[term] for term in own) if own else 0 for passage, own in terms
    }
    return lambda passage: score_sentence(passage) * novelties[passage] ** 2
