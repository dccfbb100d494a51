"""Finding the names that keep coming up in a story."""

from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from prose.words import split_words

FEWEST_MENTIONS = 3

_NAME = regex.compile(r"\b\p{Lu}\p{Ll}+(?:(?: of(?: the)?)?[ -]\p{Lu}\p{Ll}+)*\b")
_ARTICLE = regex.compile(r"^(?:The|An?) ")
# Any word may have a capital at the start of a sentence or a quotation, but not here.
_MID_SENTENCE = regex.compile(r"(?<=[\p{Ll},;] )")


def find_recurring_names(texts: Sequence[str], known: Iterable[str]) -> list[str]:
    """Return the names that several texts use and `known` lacks, the commonest first."""
    mentions: Counter[str] = Counter()
    proper = set()
    for text in texts:
        found = [(_ARTICLE.sub("", each[0]), each.start()) for each in _NAME.finditer(text)]
        mentions.update(dict.fromkeys((name for name, _ in found), 1))
        proper |= {name for name, start in found if _MID_SENTENCE.match(text, start)}
    covered = {word for name in known for word in split_words(name)}
    return [
        name
        for name, times in mentions.most_common()
        if times >= FEWEST_MENTIONS and name in proper and not set(split_words(name)) <= covered
    ]
