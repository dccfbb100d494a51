"""Weigh, with no model, how much reason each character has to answer a line to nobody."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from memory.recall.terms import find_keywords, stem
from prose.english import is_everyday_verb

# A bare "Why?" goes to whoever spoke last, however quiet they are, unless the line touches
# something that is another's alone.
LAST_SPEAKER = 1.0
TALKATIVENESS = 0.9
CONCERN = 1.25
# A long description holds many words by chance.
BACKGROUND = 0.6
MOST_FOR_SUBJECTS = 3.0
# What each speaker has of the reason of the one who spoke next.
FADING = 0.25


class Listener(NamedTuple):
    talkativeness: float
    # The subjects of its calling, its goals, and the memories that the line brings to its mind.
    concerns: Set[str] = frozenset()
    # Those of its description.
    background: Set[str] = frozenset()


def find_subjects(text: str) -> set[str]:
    """Return the stems of the words that tell what a text is about."""
    return {stem(word) for word in set(find_keywords(text)) if word[1:]}


def rate_reasons(
    text: str, listeners: Mapping[int, Listener], speakers: Sequence[int | None]
) -> dict[int, float]:
    """Return each listener's reason to answer. A subject is shared among those whom it touches.

    `speakers` has the character who spoke each line, or None for anyone else, the newest first.
    """
    subjects = {stem(word) for word in set(find_keywords(text)) if not is_everyday_verb(word)}
    touched = {
        pk: dict.fromkeys(subjects & each.background, BACKGROUND)
        | dict.fromkeys(subjects & each.concerns, CONCERN)
        for pk, each in listeners.items()
    }
    sharers = Counter(subject for weights in touched.values() for subject in weights)
    latest = dict.fromkeys(each for each in speakers if each in listeners)
    recency = {pk: LAST_SPEAKER * FADING**age for age, pk in enumerate(latest)}
    return {
        pk: min(MOST_FOR_SUBJECTS, sum(w / sharers[s] for s, w in sorted(touched[pk].items())))
        + recency.get(pk, 0)
        + TALKATIVENESS * each.talkativeness
        for pk, each in listeners.items()
    }
