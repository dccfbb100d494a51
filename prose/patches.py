"""Describe one text by the parts that it shares with another, in time linear in their length."""

import re
from itertools import accumulate

# Each step is text of its own, or the start and end of a stretch of the other text.
Patch = list[str | list[int]]

# Minified code has one line, so a semicolon ends a piece too.
_PIECE = re.compile(r"[^\n;]+[\n;]*|[\n;]+")
# A shorter piece, such as a closing brace, is too common to say where the texts agree again.
SHORTEST_ANCHOR = 16


def make_patch(base: str, wanted: str) -> Patch:
    """Return the patch with which `apply_patch` makes `wanted` from `base`."""
    pieces = _PIECE.findall(base)
    starts = dict(zip(pieces, accumulate(map(len, pieces), initial=0), strict=False))
    patch: Patch = []
    unshared: list[str] = []
    start = end = 0
    for piece in _PIECE.findall(wanted):
        if not unshared and base.startswith(piece, end):
            end += len(piece)
        elif len(piece) >= SHORTEST_ANCHOR and piece in starts:
            patch += [[start, end], "".join(unshared)]
            start, end, unshared = starts[piece], starts[piece] + len(piece), []
        else:
            unshared.append(piece)
    return [step for step in (*patch, [start, end], "".join(unshared)) if step]


def apply_patch(base: str, patch: Patch) -> str:
    return "".join(step if isinstance(step, str) else base[step[0] : step[1]] for step in patch)
