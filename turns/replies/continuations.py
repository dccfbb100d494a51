"""Joining a reply that was begun with the words that go on from it."""

import regex

from prose.sentences import find_sentence_ends

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}。！？，、」』]"
_NEEDS_NO_SPACE = regex.compile(rf"(?<=[\s—]|{_UNSPACED})|[,;:!?)”’]|\.(?!\.)|[*\"]+(?:\s|$)")


def join_continuation(begun: str, more: str) -> str:
    """Return the whole reply, which starts with `begun`.

    A model that is asked to go on often starts again from an earlier sentence. Those words
    appear only once.
    """
    if not begun:
        return more
    tails = [begun[start:].lstrip() for start in (0, *find_sentence_ends(begun))]
    for tail in filter(None, tails):
        if tail.startswith(more):
            return begun
        if more.startswith(tail):
            return begun + more[len(tail) :]
    return begun + more if _NEEDS_NO_SPACE.match(begun + more, len(begun)) else f"{begun} {more}"
