"""A fast estimate of token counts that needs no tokenizer and errs a little high."""

from bisect import bisect_right
from string import ascii_lowercase, ascii_uppercase
from typing import Literal

POINTS_PER_TOKEN = 20

# What a character costs, by the first byte of its UTF-8 form. Later rows override earlier ones.
# A fixed cost for each character means that joined texts never cost more than their pieces.
_POINTS_BY_FIRST_BYTE = (
    (range(0x80), 20),  # Digits, punctuation and line breaks
    (f"{ascii_lowercase} ".encode(), 5),
    (ascii_uppercase.encode(), 12),
    (range(0xC0, 0xE0), 22),  # Greek, Hebrew, Arabic
    (range(0xC2, 0xCE), 40),  # An accent splits its word, and marks a costlier language.
    (range(0xD0, 0xD4), 12),  # Cyrillic
    (range(0xE0, 0xF0), 30),  # Chinese, Japanese, Korean, Indic scripts, Thai, symbols
    (range(0xF0, 0xF8), 60),  # Emoji
)
_POINTS = {byte: points for first_bytes, points in _POINTS_BY_FIRST_BYTE for byte in first_bytes}
_POINTS_TABLE = bytes(_POINTS.get(byte, 0) for byte in range(256))


def count_tokens(text: str) -> int:
    """Return at least a quarter of the length, and for joined texts at most the sum of theirs."""
    points = sum(text.encode(errors="surrogatepass").translate(_POINTS_TABLE))
    return -(-points // POINTS_PER_TOKEN)


def clip_to_tokens(text: str, limit: int, *, keep: Literal["start", "end"] = "start") -> str:
    """Return the longest start or end of `text` that counts as `limit` tokens or fewer."""

    def take(length: int) -> str:
        return text[:length] if keep == "start" else text[len(text) - length :]

    lengths = range(1, min(len(text), limit * 4) + 1)
    return take(bisect_right(lengths, limit, key=lambda length: count_tokens(take(length))))
