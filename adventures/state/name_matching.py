"""Match names of items, places and quests, ignoring case, articles and plurals."""

import re
from collections.abc import Collection

from prose.words import split_words

_ARTICLES = frozenset({"a", "an", "the", "some", "my", "your"})
# Enough to bring "torches", "berries" and "knives" to the same stem as their singulars.
_ENDING = re.compile(r"(?<=\w\w)(?:ves|fe?|ies|ie|y|es|e|(?<!s)s)$")


def find_spelling(name: str, names: Collection[str]) -> str | None:
    """Return the one of `names` that differs from `name` in case at most."""
    if name in names:
        return name
    return next((each for each in names if each.casefold() == name.casefold()), None)


def find_name(name: str, names: Collection[str], *, loosely: bool = False) -> str | None:
    """Return the one of `names` that is `name`, but for case, articles and number.

    `loosely`, "sword" also finds "rusty sword" and the reverse, if nothing else fits as well.
    """
    stems = _list_stems(name)
    same = (each for each in names if stems and _list_stems(each) == stems)
    if found := find_spelling(name, names) or next(same, None):
        return found
    alike = [each for each in names if loosely and _is_short_for(stems, _list_stems(each))]
    return alike[0] if len(alike) == 1 else None


def _is_short_for(one: list[str], other: list[str]) -> bool:
    short, long = sorted((one, other), key=len)
    return bool(short) and (
        long[-len(short) :] == short or long[: len(short) + 1] == [*short, "of"]
    )


def _list_stems(name: str) -> list[str]:
    return [_ENDING.sub("", word) for word in split_words(name) if word not in _ARTICLES]
