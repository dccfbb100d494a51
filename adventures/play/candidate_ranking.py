"""Rank several replies to one action by plain rules.

Each rule gives a penalty from 0 to 1, which is weighted; the lowest sum wins.
"""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from prose.matching import Matcher
from prose.sentences import trim_to_sentences
from prose.words import split_words

ASSISTANT_SPEAK_WEIGHT = 5
REPEATS_STORY_WEIGHT = 4
REPEATS_ITSELF_WEIGHT = 4
TOO_SHORT_WEIGHT = 2
UNFINISHED_WEIGHT = 1

ENOUGH_WORDS = 20
# Runs shorter than this recur in any prose.
PHRASE_WORDS = 4

_ASSISTANT_SPEAK = Matcher(
    [
        "as an AI",
        "language model",
        "AI assistant",
        "I can't assist",
        "I cannot assist",
        "I cannot fulfill",
        "how can I assist",
        "I hope this helps",
        "let me know if you'd like",
        "would you like me to continue",
        "continue the story",
        "continuation of the story",
        "this role-play",
        "this roleplay",
    ]
)

_Phrase = tuple[str, ...]


@dataclass(frozen=True)
class Candidate:
    """One reply, and whether the length limit ended it."""

    text: str
    cut_off: bool


def rank_candidates(candidates: Sequence[Candidate], *, recent: Sequence[str]) -> list[Candidate]:
    """Return the candidates, best first. Ties keep their order, and the same words appear once."""
    told = {phrase for text in recent for phrase in _list_phrases(split_words(text))}
    ranked = sorted(
        candidates, key=lambda each: (not each.text.strip(), _sum_penalties(each, told))
    )
    distinct: dict[_Phrase, Candidate] = {}
    for candidate in ranked:
        distinct.setdefault(tuple(split_words(candidate.text)), candidate)
    return list(distinct.values())


def _sum_penalties(candidate: Candidate, told: Set[_Phrase]) -> float:
    text = candidate.text.strip()
    words = split_words(text)
    phrases = _list_phrases(words)
    phrase_count = max(len(phrases), 1)
    return (
        ASSISTANT_SPEAK_WEIGHT * bool(_ASSISTANT_SPEAK.find(text))
        + REPEATS_STORY_WEIGHT * sum(phrase in told for phrase in phrases) / phrase_count
        + REPEATS_ITSELF_WEIGHT * (len(phrases) - len(set(phrases))) / phrase_count
        + TOO_SHORT_WEIGHT * max(0, 1 - len(words) / ENOUGH_WORDS)
        + UNFINISHED_WEIGHT * (candidate.cut_off or trim_to_sentences(text, finished=True) != text)
    )


def _list_phrases(words: Sequence[str]) -> list[_Phrase]:
    starts = range(len(words) - PHRASE_WORDS + 1)
    return [tuple(words[start : start + PHRASE_WORDS]) for start in starts]
