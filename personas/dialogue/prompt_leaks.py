"""Detect a reply that recites its prompt, as opposed to using facts from it."""

from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

import regex

from prose.words import count_overlap, split_words

# This many words in a row, copied from the instructions, are a recital and no coincidence.
RECITED_WORDS = 9
# Facts are there to be told, but a reply that copies this many words of them reads them out.
RECITED_FACT_WORDS = 40
# Enough to hold one run of words.
RUN_CHARS = 200
CACHED_PERSONAS = 256

_SENTENCE_START = r"(?<=^|[.!?] +|[。！？])"
_PRONOUN = regex.compile(rf"(?m){_SENTENCE_START}(?:(?P<she>She|Her)|He|His)\b")

_Run = tuple[str, ...]


class PromptPhrases(NamedTuple):
    """A prompt's word sequences: those never to repeat, and facts not to copy at length."""

    unsayable: frozenset[_Run]
    facts: frozenset[_Run]

    def find_recital(self, text: str) -> str | None:
        """Return the first words of a reply's recital, if it has one."""
        runs = _list_runs(text)
        is_read_out = len(self.facts.intersection(runs)) > RECITED_FACT_WORDS - RECITED_WORDS
        recited = (
            run for run in runs if run in self.unsayable or (is_read_out and run in self.facts)
        )
        return next(map(" ".join, recited), None)

    def count_doubtful_words(self, text: str) -> int:
        """Return how many of the last words of an unfinished reply may yet become a recital."""
        # The last run is passed over, since its last word may be unfinished.
        if copied := list(takewhile(self.facts.__contains__, reversed(_list_runs(text)[:-1]))):
            return len(copied) + len(copied[0])
        return count_overlap(split_words(text), self.unsayable | self.facts)


@lru_cache(maxsize=CACHED_PERSONAS)
def index_phrases(instructions: str, *, name: str, facts: str, lines: str) -> PromptPhrases:
    """Index `instructions`. Its `facts` may be told in part, and its `lines` quoted freely."""
    sayable, tellable = frozenset(_list_runs(lines)), frozenset(_list_runs(facts))
    unsayable = (frozenset(_list_runs(instructions)) - tellable) | _list_portrayals(name, facts)
    return PromptPhrases(unsayable - sayable, tellable - sayable)


def _list_portrayals(name: str, facts: str) -> set[_Run]:
    """Return the openings of sentences that describe the character, who would say "I"."""
    subjects = [*map(regex.escape, [name, *name.split()[:1]]), "You(?! can)", "Your", "你"]
    # The first pronoun is taken for the character's own. The other may be anyone's.
    if pronoun := _PRONOUN.search(facts):
        subjects.append("She|Her" if pronoun["she"] else "He|His")
    subject = rf"(?m){_SENTENCE_START}(?!The\b)(?:{'|'.join(subjects)})(?![\p{{Cased}}'’:])"
    starts = (found.start() for found in regex.finditer(subject, facts))
    return {run for start in starts for run in _list_runs(facts[start : start + RUN_CHARS])[:1]}


def _list_runs(text: str) -> list[_Run]:
    words = split_words(text)
    # In a script without spaces each character is a word, and it takes more of them.
    length = RECITED_WORDS * 2 if len(words) > len(text) / 2 else RECITED_WORDS
    return list(zip(*(words[offset:] for offset in range(length)), strict=False))
