"""Put what a service delivers into a turn's words, and cut a reply to fit the service."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

import regex

from bridges.interface import Attachment
from prose.cleaning import clean_text
from prose.sentences import find_sentence_ends
from turns.models.players import NAME_LENGTH

# Where to cut if no sentence ends in time, best first: inside a long quotation, between words,
# and between whole characters as a reader sees them.
_LESSER_BREAKS = tuple(map(regex.compile, (r"\p{Sentence_Terminal}+\s|[。！？]", r"\s", r"\X")))


def clean_name(name: str) -> str:
    return " ".join(clean_text(name).split())[:NAME_LENGTH]


def describe_message(text: str, attachments: Sequence[Attachment]) -> str:
    """Return the text, and after it a gesture for what came with it, as in "*sends a picture*"."""
    things = [
        f"a {each.kind} ({label})" if (label := _clean_label(each)) else f"a {each.kind}"
        for each in dict.fromkeys(attachments)
    ]
    gesture = f"*sends {' and '.join(things)}*" if things else ""
    return f"{clean_text(text).strip()} {gesture}".strip()


def split_reply(text: str, limit: int, measure: Callable[[str], int] = len) -> list[str]:
    """Cut a text into parts that each fit the limit, at the ends of sentences where it can."""
    parts, start = [], 0
    ends = find_sentence_ends(text) if measure(text) > limit else []
    while start < len(text):
        rest = text[start : start + limit]
        fits = bisect_right(range(1, len(rest) + 1), limit, key=lambda n: measure(rest[:n]))
        end = start + max(fits, 1)
        if end < len(text):
            end = _find_cut(text, start, end, ends)
        parts.append(text[start:end].strip())
        start = end + len(text[end : end + limit]) - len(text[end : end + limit].lstrip())
    return [part for part in parts if part]


def _find_cut(text: str, start: int, furthest: int, sentence_ends: Sequence[int]) -> int:
    if (count := bisect_right(sentence_ends, furthest)) and sentence_ends[count - 1] > start:
        return sentence_ends[count - 1]
    for pattern in _LESSER_BREAKS:
        # One further, to see whether the last character goes on.
        cuts = [found.end() for found in pattern.finditer(text, start, furthest + 1)]
        if cut := max((each for each in cuts if each <= furthest), default=0):
            return cut
    return furthest


def _clean_label(attachment: Attachment) -> str:
    return clean_name(attachment.label.replace("*", ""))
