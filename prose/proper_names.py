"""Find what may be proper names, by their capitals and by how rare their words are."""

from collections.abc import Iterator
from enum import IntFlag
from typing import NamedTuple

import regex

from prose.sentences import TITLES
from prose.words import rate_rarity

LONGEST_NAME = 60
# Weekdays, months and most German nouns are commoner than this.
UNCOMMON = 0.65
# A rare word that opens sentences in this many turns is a name.
OPENING_TURNS = 3

_WORD = r"\p{Lu}(?:['’]\p{Lu})?\p{M}*+\p{Ll}[\p{L}\p{M}]*+(?:-\p{Lu}[\p{L}\p{M}]++)*+(?!['’]t\b)"
_TITLE = "|".join(sorted(TITLES))
_RUN = regex.compile(rf"(?<![\p{{Cased}}\d-]){_WORD}(?:(?:(?<=\b(?i:{_TITLE}))\.)? {_WORD}){{0,4}}")
_MID_SENTENCE = regex.compile(r"(?<=[\w,;][\"”»’*]? |,[\"”»]? [—–] )")
# As in `"Hop in," Tobin says` and `"Hop in," says Tobin`.
_AFTER_SPEECH = regex.compile(r"(?<=[,!?](?:[\"”»’]| [—–]) (?:\p{Ll}{1,20} )?|[“»], \p{Ll}{1,20} )")


class Clue(IntFlag):
    """What speaks for a word's being a name. Without any, it is only part of a longer one."""

    # It has a capital where a sentence doesn't need one.
    CAPITAL = 1
    # It opens a sentence or follows a speech, as the one who acts does.
    SUBJECT = 2
    # A claim says that it is about this.
    ABOUT = 4


class Candidate(NamedTuple):
    name: str
    clues: Clue
    start: int = 0


def find_candidates(text: str) -> Iterator[Candidate]:
    """Yield each run of capitalized words, less a common word that only opens the sentence."""
    for run in _RUN.finditer(text):
        name, start = run[0], run.start()
        first, _, rest = name.partition(" ")
        if _MID_SENTENCE.match(text, start):
            clues = Clue.CAPITAL | (Clue.SUBJECT if _AFTER_SPEECH.match(text, start) else 0)
        elif rest:
            is_kept = first.endswith(".") or _rate(first) == 1
            name, clues = name if is_kept else rest, Clue.CAPITAL | Clue.SUBJECT
        else:
            clues = Clue.SUBJECT
        if len(name) <= LONGEST_NAME and _rate(name):
            yield Candidate(name, clues, start)


def list_short_forms(name: str) -> list[str]:
    """Return the words that may stand for a longer name: its last, and its rare ones."""
    words = name.split()
    found = (word for word in words if word == words[-1] or _rate(word) == 1)
    return [word for word in found if words[1:] and word[0].isupper()]


def is_name(name: str, clues: Clue, *, turns: int) -> bool:
    """Say whether these clues, gathered from that many turns, make it a name."""
    if Clue.ABOUT in clues:
        return True
    if Clue.CAPITAL in clues:
        return Clue.SUBJECT in clues or " " in name or _rate(name) >= UNCOMMON
    return Clue.SUBJECT in clues and turns >= OPENING_TURNS and _rate(name) == 1


def _rate(name: str) -> float:
    return max(rate_rarity(word.strip(".")) for word in name.lower().split())
