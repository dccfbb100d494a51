"""Strip reasoning, template tokens and text past a stop string from a model's stream."""

import re
from collections.abc import Iterable

from inference.interface import Chunk, Reset
from inference.tokens import clip_to_tokens, count_tokens

_TAG_NAMES = ("think", "thinking", "thought", "reasoning", "seed:think")
# What opens reasoning, and what closes it.
_REASONING_TAGS = {
    **{f"<{name}>": f"</{name}>" for name in _TAG_NAMES},
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|START_THINKING|>": "<|END_THINKING|>",
}
# How chat templates open the model's turn. Some models write it out again.
_TURN_OPENERS = (
    *("<|im_start|>assistant", "<|start_header_id|>assistant<|end_header_id|>", "<|assistant|>"),
    *("<start_of_turn>model", "<|turn>model", "<START>"),
)
# What ends the model's turn or begins another. `<START>` heads a character card's examples.
_TURN_ENDS = (
    *("<|im_end|>", "<|im_start|>", "<|eot_id|>", "<|start_header_id|>", "<|end_of_text|>"),
    *("<|endoftext|>", "<|end|>", "<|return|>", "<|user|>", "<|END_OF_TURN_TOKEN|>", "<eos>"),
    *("<end_of_turn>", "<start_of_turn>", "<turn|>", "<|turn>", "</s>", "[INST]", "<START>"),
    "<\uff5cend▁of▁sentence\uff5c>",
)
# Reasoning this short is the empty pair of tags that a model writes when told not to think.
_SHORTEST_REASONING_CHARACTERS = 80
# Each reading takes in the whole output. Past this length, the next one waits until the output has
# grown by this share, so that the cost stays in proportion to the length.
_ALWAYS_READ_CHARACTERS = 1_000
_REREAD_GROWTH = 0.02


def _match_any(tags: Iterable[str]) -> str:
    # In lower case, a word in square brackets is a stage direction.
    return "|".join(re.escape(tag) if tag[0] == "[" else f"(?i:{re.escape(tag)})" for tag in tags)


_TAG = re.compile(f"{_match_any(_REASONING_TAGS)}|({_match_any(_REASONING_TAGS.values())})")
_MARKERS = tuple(tag.lower() for tag in (*_REASONING_TAGS, *_REASONING_TAGS.values(), *_TURN_ENDS))


class OutputFilter:
    """Takes raw output piece by piece, and emits only the text of the reply."""

    def __init__(self, stop: Iterable[str]) -> None:
        self.raw = ""
        self.text = ""
        self.reached_stop = False
        # For a reply whose length the server doesn't limit.
        self.max_tokens: int | None = None
        self.reached_limit = False
        self._read_length = 0
        self._stop = [text for text in stop if text]

    def add(self, piece: str) -> list[Chunk | Reset]:
        """Take more output, and hold back an ending that may become a tag or a stop string."""
        self.raw += piece
        unread = len(self.raw) - self._read_length
        if unread < (self._read_length - _ALWAYS_READ_CHARACTERS) * _REREAD_GROWTH:
            return []
        self._read_length = len(self.raw)
        text = self._read()
        if not self.reached_stop:
            held = max(_measure_overlap(text.lower(), _MARKERS), _measure_overlap(text, self._stop))
            text = text[: len(text) - held]
        return self._show(text)

    def finish(self) -> list[Chunk | Reset]:
        """Release what was held back, unless it is the first half of a tag."""
        text = self._read()
        half_tag = _measure_overlap(text.lower(), _MARKERS)
        return self._show(text[:-half_tag] if half_tag > len("<") else text)

    def _read(self) -> str:
        text = _remove_turn_opener(remove_reasoning(make_storable(self.raw)).lstrip())
        stops = (*self._stop, *_list_turn_ends(text))
        ends = [index for stop in stops if (index := text.find(stop)) >= 0]
        self.reached_stop = bool(ends)
        return text[: min(ends, default=None)]

    def _show(self, text: str) -> list[Chunk | Reset]:
        if self.max_tokens and count_tokens(text) > self.max_tokens:
            text, self.reached_limit = clip_to_tokens(text, self.max_tokens), True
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


def begins_with_reasoning(raw: str) -> bool:
    """Whether the output opens with a reasoning tag that has something in it."""
    start = raw.lstrip()[:_SHORTEST_REASONING_CHARACTERS]
    tags = list(_TAG.finditer(start))
    is_open = bool(tags) and tags[0].start() == 0 and not any(tag[1] for tag in tags)
    return is_open and len(start) == _SHORTEST_REASONING_CHARACTERS


def make_storable(raw: str) -> str:
    """Rejoin surrogate pairs that were split between chunks, and drop lone halves and NULs."""
    return raw.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").replace("\0", "")


def _remove_turn_opener(text: str) -> str:
    for opener in _TURN_OPENERS:
        if text.startswith(opener) or opener.startswith(text):
            return text[len(opener) :].lstrip()
    return text


def _list_turn_ends(text: str) -> list[str]:
    """Leave out the markers that mean something else in this text: in HTML, and in JSON."""
    harmless = {"</s>": "<s>" in text, "<START>": text.startswith("{")}
    return [marker for marker in _TURN_ENDS if not harmless.get(marker)]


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
