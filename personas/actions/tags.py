"""Take the tags of actions out of a reply. Unlike other tags, they may hold brackets and lines."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

CACHED_OFFERS = 256

# A quotation mark within a word, as in "Ana's", opens no string.
_PIECE = regex.compile(
    r"""(?sx)
      (?<![\w"']) (?: "(?:[^"\\\n]|\\.){0,1000}+(?:"|\Z)
                    | '(?:[^'\\\n]|\\.|'(?=\w)){0,1000}+(?:'|\Z) )
    | .
    """
)
_END_TAG = regex.compile(r"(?i)[\[<]/(?:actions?|target)[\]>]")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Tag(NamedTuple):
    is_target: bool
    value: str


def split_action_tags(
    text: str, names: tuple[str, ...] = (), *, finished: bool = True
) -> tuple[str, list[Tag]]:
    """Return the text without these tags, and the tags. One that never closes goes too.

    `names` are of the allowed actions, by which a tag is known even if it is badly formed.
    """
    tags: list[Tag] = []
    kept, position = [], 0
    while start := _compile_starts(names).search(text, position, partial=not finished):
        kept.append(text[position : start.start()])
        if start.partial:
            return "".join(kept), tags
        value_end, position = _find_end(text, start)
        kind = start["kind"] or ""
        tags.append(Tag(kind.lower() == "target", text[start.end() : value_end].strip()))
        position += text.startswith(" ", position)
    return "".join([*kept, text[position:]]), tags


def scan(text: str, start: int = 0) -> Iterator[tuple[regex.Match[str], bool]]:
    """Yield each string or other character, and whether it is outside all brackets."""
    awaited: list[str] = []
    for piece in _PIECE.finditer(text, start):
        if piece[0] in _CLOSERS.values():
            # It also closes whatever was left open within it.
            while awaited and awaited[-1] != piece[0]:
                awaited.pop()
            yield piece, not awaited
            del awaited[-1:]
        else:
            yield piece, not awaited
            if piece[0] in _CLOSERS:
                awaited.append(_CLOSERS[piece[0]])


def _find_end(text: str, start: regex.Match[str]) -> tuple[int, int]:
    """Return where a tag's value ends, and where the tag does."""
    if start["paired"]:
        end = _END_TAG.search(text, start.end())
        return end.span() if end else (len(text), len(text))
    has_begun = False
    for piece, is_outside in scan(text, start.end()):
        if is_outside and piece[0] in ("]", ">"):
            return piece.span()
        if is_outside and has_begun and piece[0] == "\n" and not text.startswith("]", piece.end()):
            return piece.start(), piece.start()
        has_begun |= not piece[0].isspace()
    return len(text), len(text)


@lru_cache(maxsize=CACHED_OFFERS)
def _compile_starts(names: tuple[str, ...]) -> regex.Pattern[str]:
    name = "|".join(map(regex.escape, names)) or "(?!)"
    return regex.compile(
        rf"""
          [\[<]\ ?(?P<kind>actions?|target)\ ?[:=：]
        | (?P<paired>[\[<](?P<kind>actions?|target)[\]>])
        | \[(?=(?:{name})\ ?[(\]])
        | ^\*{{0,2}}actions?\*{{0,2}}:\*{{0,2}}\ ?(?=`?(?:{name})\b)
        """,
        regex.IGNORECASE | regex.MULTILINE | regex.VERBOSE,
    )
