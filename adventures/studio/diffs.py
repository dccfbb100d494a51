"""Showing how one text became another."""

import json
import re
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

# Comparing takes time that grows with the square of the length, so long texts go line by line.
MOST_WORDS = 3_000


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


def compare_texts(old: str, new: str) -> list[Piece]:
    """Return pieces that spell `old` without the added ones, and `new` without the removed."""
    before, after = (re.findall(r"\S+\s*|\s+", text) for text in (old, new))
    if max(len(before), len(after)) > MOST_WORDS:
        before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    pieces = []
    for verb, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if verb == "equal":
            pieces.append(Piece("same", "".join(before[start:end])))
        else:
            pieces.append(Piece("removed", "".join(before[start:end])))
            pieces.append(Piece("added", "".join(after[new_start:new_end])))
    return [piece for piece in pieces if piece.text]


def write_out(value: object) -> str:
    """Return a field's value as a writer would read it."""
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case list():
            return "\n".join(map(write_out, value))
        case dict():
            return json.dumps(value, ensure_ascii=False, sort_keys=True)
        case _:
            return str(value).replace("\r\n", "\n")
