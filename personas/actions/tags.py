"""Take a character's tags out of a reply. One may hold brackets, lines and other tags."""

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
_END_TAG = regex.compile(r"(?i)[\[<]/(?:actions?|target|tool_call)[\]>]")
_NEXT_TAG = regex.compile(r"(?i)[,;|]\s?(actions?|target|emote) ?[:=：]")
_EMPHASIS = regex.compile(r"(?r)(?<!\S)(\*{1,3}|`)\Z")
_TAG_CLOSERS = {"<": ">", "(": ")", "*": "*", "【": "】"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


class Tag(NamedTuple):
    # "action", "target" or "emote".
    kind: str
    value: str


def split_action_tags(
    text: str, names: tuple[str, ...] = (), *, finished: bool = True
) -> tuple[str, list[Tag]]:
    """Return the text without these tags, and the tags. One that never closes goes too.

    `names` are of the allowed actions, by which a tag is known even if it is badly formed.
    """
    tags: list[Tag] = []
    kept, position = [], 0
    # A string ends with its line, so a quotation mark that never closes is then just a mark.
    whole = f"{text}\n" if finished else text
    while start := _compile_starts(names).search(text, position, partial=not finished):
        kept.append(text[position : start.start()])
        if start.partial:
            return "".join(kept), tags
        value_end, position = _find_end(whole, start)
        tags += _split_tag(start["kind"] or "action", text[start.end() : value_end])
        if (marks := _EMPHASIS.match(kept[-1])) and text.startswith(marks[0], position):
            kept[-1], position = kept[-1][: marks.start()], position + len(marks[0])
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


def _split_tag(kind: str, written: str) -> list[Tag]:
    """Models often write several in one, as in `[emote: warm, action: wave]`."""
    parts = [(kind, 0)]
    ends = []
    for piece, is_outside in scan(written):
        if is_outside and (found := _NEXT_TAG.match(written, piece.start())):
            parts.append((found[1], found.end()))
            ends.append(found.start())
    return [
        Tag(kind.lower().removesuffix("s"), written[start:end].strip())
        for (kind, start), end in zip(parts, [*ends, len(written)], strict=True)
    ]


def _find_end(text: str, start: regex.Match[str]) -> tuple[int, int]:
    """Return where a tag's value ends, and where the tag does."""
    if start["paired"]:
        end = _END_TAG.search(text, start.end())
        return end.span() if end else (len(text), len(text))
    closers, has_begun = ("]", _TAG_CLOSERS.get(start["opener"])), False
    for piece, is_outside in scan(text, start.end()):
        is_miswritten = piece[0] == ">" and text[piece.start() - 1].isalnum()
        if is_outside and (piece[0] in closers or is_miswritten):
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
          (?P<opener>[\[<【])\ ?\*{{0,2}}(?P<kind>actions?|target|emote)\*{{0,2}}\ ?[:=：]
        | (?P<paired>[\[<](?P<kind>actions?|target)[\]>]|<tool_call>)
        | (?P<opener>[(*])actions?:\ ?(?=(?:{name})\b)
        | \[(?=(?:{name})\ ?[(\]])
        | ^\*{{0,2}}actions?\*{{0,2}}:\*{{0,2}}\ ?(?=`?(?:{name})\b)
        | \bactions?:\ ?(?=(?:{name})\()
        | ^(?=(?:{name})\([^\n]{{0,1000}}\)$)
        """,
        regex.IGNORECASE | regex.MULTILINE | regex.VERBOSE,
    )
