"""Rate how kindly or cruelly a post treats the one it is aimed at."""

from heapq import nlargest

from memory.classifier.labels import Sentence, add_meaning, list_sentences

# The chance from which a sentence counts as kind, or as hostile.
SURE_OF_FEELING = 0.6
# Spelling settles what it finds less likely than this to stir anyone.
WORTH_EMBEDDING = 0.1
MOST_EMBEDDED = 4
MILD = 0.5


def rate_warmth(text: str, *, is_prose: bool = False) -> float:
    """Return the post's strongest effect: from -1 for grave harm, through 0, to 1 for a rescue."""
    sentences = list_sentences(text, is_prose=is_prose)
    likeliest = nlargest(MOST_EMBEDDED, sentences, key=_find_chance)
    stirring = [each for each in likeliest if _find_chance(each) >= WORTH_EMBEDDING]
    effects = [_rate(add_meaning(each)) for each in stirring]
    return max(sorted(effects), key=abs, default=0.0)


def _find_chance(sentence: Sentence) -> float:
    return 1 - sentence.feelings[0]


def _rate(sentence: Sentence) -> float:
    for sign in (-1, 1):
        mild, grave = sentence.feelings[sign], sentence.feelings[2 * sign]
        if mild + grave >= SURE_OF_FEELING:
            return sign * (MILD + (1 - MILD) * grave / (mild + grave))
    return 0.0
