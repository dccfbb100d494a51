"""Find the reply in a model's raw output, while it is still arriving."""

import re
from collections.abc import Iterable

from inference.interface import Chunk, Reset

_TAG_NAMES = ("think", "thinking", "reasoning")
_TAGS = tuple(f"<{slash}{name}>" for name in _TAG_NAMES for slash in ("", "/"))
_TAG = re.compile(f"<(/?)(?:{'|'.join(_TAG_NAMES)})>", re.IGNORECASE)


class Draft:
    """A reply in the making, with no reasoning in it and nothing past a stop string."""

    def __init__(self, stop: Iterable[str]) -> None:
        self.raw = ""
        self.text = ""
        self.reached_stop = False
        self._stop = [text for text in stop if text]

    def add(self, piece: str) -> list[Chunk | Reset]:
        """Take more output, and hold back an ending that may become a tag or a stop string."""
        self.raw += piece
        text = self._read()
        if not self.reached_stop:
            held = max(_measure_overlap(text.lower(), _TAGS), _measure_overlap(text, self._stop))
            text = text[: len(text) - held]
        return self._show(text)

    def finish(self) -> list[Chunk | Reset]:
        """Release what was held back, unless it is the first half of a tag."""
        text = self._read()
        half_tag = _measure_overlap(text.lower(), _TAGS)
        return self._show(text[:-half_tag] if half_tag > len("<") else text)

    def _read(self) -> str:
        text = remove_reasoning(_make_storable(self.raw)).lstrip()
        ends = [index for stop in self._stop if (index := text.find(stop)) >= 0]
        self.reached_stop = bool(ends)
        return text[: min(ends, default=None)]

    def _show(self, text: str) -> list[Chunk | Reset]:
        shown, self.text = self.text, text.rstrip()
        events: list[Chunk | Reset] = []
        if not self.text.startswith(shown):
            events.append(Reset())
            shown = ""
        if unshown := self.text[len(shown) :]:
            events.append(Chunk(unshown))
        return events


def remove_reasoning(raw: str) -> str:
    """Drop what lies between reasoning tags, after one never closed, or before one never opened."""
    kept, position, is_reasoning = "", 0, False
    for tag in _TAG.finditer(raw):
        is_closing = bool(tag[1])
        if not is_reasoning:
            kept = "" if is_closing else kept + raw[position : tag.start()]
        position, is_reasoning = tag.end(), not is_closing
    return kept if is_reasoning else kept + raw[position:]


def _make_storable(raw: str) -> str:
    """Rejoin surrogate pairs that were split between chunks, and drop lone halves and NULs."""
    return raw.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\0", "")


def _measure_overlap(text: str, markers: Iterable[str]) -> int:
    """Return the length of the longest ending of `text` with which one of `markers` starts."""
    longest = 0
    for marker in markers:
        start = text.find(marker[0], -len(marker))
        while start >= 0 and not marker.startswith(text[start:]):
            start = text.find(marker[0], start + 1)
        if start >= 0:
            longest = max(longest, len(text) - start)
    return longest
