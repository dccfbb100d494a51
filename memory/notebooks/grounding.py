"""Checking a line that a model wrote against the one turn that it cites."""

from collections.abc import Sequence

import regex

from memory.notebooks.facts import find_assertions
from memory.notebooks.writing import Heard
from memory.recall.terms import find_terms

# The share of a fact's terms that its turn must hold. The rest may be the model's own wording.
SUPPORTED_TERMS = 0.6

# Words with which a fact is put, and which say nothing of what it is about.
_FRAMING = frozenset(
    find_terms(
        "player character says said states tells told named called likes loves enjoys dislikes "
        "hates owns lives works not no don't doesn't isn't"
    )
)
_DENIAL = regex.compile(r"(?i)n['’]t\b|\b(?:not|no|never|cannot|dislikes?|hates?|without)\b")


def borrows(line: str, source: Heard, stretch: Sequence[Heard]) -> bool:
    """Say whether a line has words from turns that it doesn't cite, and so would outlive them."""
    names = find_terms(" ".join(heard.speaker for heard in stretch))
    foreign = set(find_terms(line)).difference(_FRAMING, names, find_terms(source.text))
    return any(not foreign.isdisjoint(find_terms(heard.text)) for heard in stretch)


def is_new_statement(fact: str, source: Heard, known: str) -> bool:
    """Say whether the turn's speaker asserted this, and `known` doesn't tell it already."""
    terms = set(find_terms(fact)).difference(_FRAMING, find_terms(source.speaker))
    support = " ".join(
        clause for clause in find_assertions(source.text) if terms.intersection(find_terms(clause))
    )

    def is_held_by(text: str) -> bool:
        return len(terms.intersection(find_terms(text))) >= len(terms) * SUPPORTED_TERMS

    agrees = bool(_DENIAL.search(fact)) == bool(_DENIAL.search(support))
    return agrees and is_held_by(support) and not is_held_by(known)
