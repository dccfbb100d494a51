"""Split text into sentences or pages, in any script."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

# Abbreviations that stand before a name, and so never end a sentence.
TITLES = frozenset("mr mrs ms mx dr prof st mt fr rev capt cpt sgt lt cmdr mme mlle sra vs".split())  # noqa: SIM905

_CLOSERS = dict(zip("\"'“‘„«»「『([（【", "\"'”’“»«」』)]）】", strict=True)) | {
    emphasis: emphasis for emphasis in ("*", "**", "***", "_", "__", "___")
}
_MARK = regex.compile(
    r"(?P<stop>[\p{Sentence_Terminal}…។།]++"
    # Thai and Lao end a sentence with a space, and chat ends one with an emoji or a tilde.
    r"|[\p{Thai}\p{Lao}](?=$| [\p{Thai}\p{Lao}])"
    r"|[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}~～]\ufe0f?$)"
    r"""|\*{1,3}|_{1,3}|["'“”‘’„«»「」『』()\[\]（）【】]"""
)
_FALSE_STOP = regex.compile(
    r"[.!?](?=[\p{Cased}\d,;])"  # 3.14, example.org
    r"|[.…]{1,3}(?=\p{Cased})"  # ...and then
    rf"|(?<=\b(?i:{'|'.join(sorted(TITLES))}|e\.g|i\.e))\."
    r"|(?<=(?<![\w'’])(?!I)\p{Lu})\.(?= \w)"  # J. Vane
    r"|(?<=\b(?i:no))\.(?= \d)"
    r"|(?<=^ {0,8}\d{1,2})\.(?= |$)"  # A numbered list
)
_OPENER = regex.compile(
    r"[“„«「『(\[（【]"
    r"|»(?=\w)"
    r"""|(?<=^| )["'‘*]{1,3}$"""
    r'|(?<![\d\p{Cased}])(?:"|\*{1,3}+|_{1,3}+)(?=\S)'
    r"|(?<!\w)['‘](?!T(?:is|was)\b)(?=[\p{Lu}\p{Lo}])"
)
_APOSTROPHE = regex.compile(r"(?<=\w)['’](?=\p{Cased})")
_RUNS_ON = regex.compile(
    r" *+(?:[\p{Ll},;:，、とっ]|\p{Lu}\w{1,20} (?:says|said|(?:ask|shout|whisper)(?:s|ed))\b)"
)
_PLAIN_STOP = regex.compile(r"(?<=[.!?])(?<!\.\.|\.\w\.|\b(?:etc|[JjSs]r)\.)")
# A bullet, a numbered or lettered choice, a row of a table, or a tally such as "Gold: 12".
_LIST_ITEM = regex.compile(
    r"[ \t]*+(?:(?:[-*+•–]|\d{1,3}[.)]|\(?[A-Za-z\d]\)|[A-H]\.) +\S|・\S|\|.+\|$"
    r"|[\w* ]{1,24}[:：][* ]{0,3}[-+]?\d\S*(?: \w+)?$)"
)
_FINAL_STOP = regex.compile(r"(?r)\p{Sentence_Terminal}\W{0,3}\Z")
_DANGLING = regex.compile(r"(?:[,:;，、(]|\b(?:an?|the|and|or|but|of|your))$")

# Best first.
_BREAKS = ("\n\n", "\n", ". ", "。", " ")


class _End(NamedTuple):
    """A place where a line could stop, and the marks that would close what is open there."""

    position: int
    closers: str


def split_sentences(text: str) -> list[str]:
    """Return the sentences, an unfinished one too. A line break ends one; a quotation is whole."""
    sentences = []
    for line in text.splitlines():
        start = 0
        for end in _find_ends(line.rstrip()):
            if not end.closers and not _runs_on(line, end.position):
                sentences.append(line[start : end.position].strip())
                start = end.position
        sentences.append(line[start:].strip())
    return [sentence for sentence in sentences if sentence]


def find_sentence_ends(text: str) -> list[int]:
    """Return the positions at which a sentence or a line ends, outside any quotation.

    The text may be unfinished, so its last words end a sentence only with a full stop.
    """
    positions, start = set(), 0
    for line in text.split("\n"):
        for end in _find_ends(line.rstrip()):
            if not end.closers.strip("*_") and not _runs_on(line, end.position):
                positions.add(start + end.position)
        if line.strip() and start + len(line) < len(text):
            positions.add(start + len(line.rstrip()))
        start += len(line) + 1
    if not _FINAL_STOP.search(text):
        positions.discard(len(text))
    return sorted(positions)


def trim_to_sentences(text: str, *, finished: bool = False) -> str:
    """Drop the unfinished tail, and close a quotation or action that the cut leaves open.

    A list item needs no full stop, but one on the last line is whole only in a `finished` text.
    Returns "" when nothing is whole.
    """
    lines = text.split("\n")
    while lines:
        line = lines.pop().rstrip()
        if finished and _LIST_ITEM.match(line) and not _DANGLING.search(line):
            return "\n".join([*lines, line]).strip()
        if ends := _find_ends(line):
            position, closers = ends[-1]
            return "\n".join([*lines, line[:position] + closers]).strip()
        finished = True  # The writer went on from every earlier line.
    return ""


def _runs_on(line: str, position: int) -> bool:
    """Say whether the sentence goes on past a possible end, as in: "Go!" she said."""
    return bool(_RUNS_ON.match(line, position)) and not _PLAIN_STOP.match(line, position)


# Each witness of a turn splits the same words, for a gist, a summary and its notebooks.
@lru_cache(maxsize=512)
def _find_ends(line: str) -> Sequence[_End]:
    ends: list[_End] = []
    for mark, opened_at, closers in _read_marks(line):
        last_end = ends[-1].position if ends else 0
        if ends and mark.start() - last_end <= 1 and not line[last_end : mark.start()].strip():
            ends[-1] = _End(mark.end(), closers)
        elif mark["stop"] or (opened_at is not None and _stands_alone(mark, opened_at - last_end)):
            ends.append(_End(mark.end(), closers))
    return ends


def _stands_alone(closer: regex.Match[str], lead_chars: int) -> bool:
    """Say whether a closed quotation or action is whole although it has no full stop."""
    line = closer.string
    if line[closer.start() - 1] in ",，、:":
        return False
    return closer.end() == len(line) or (lead_chars <= 1 and not _RUNS_ON.match(line, closer.end()))


def _read_marks(line: str) -> Iterator[tuple[regex.Match[str], int | None, str]]:
    """Yield each full stop and closing mark, where its pair opened, and what is still open."""
    awaited: dict[str, int] = {}
    for mark in _MARK.finditer(line):
        sign, start = mark[0], mark.start()
        if mark["stop"]:
            if not _FALSE_STOP.match(line, start):
                yield mark, None, "".join(reversed(awaited))
        elif _APOSTROPHE.match(line, start):
            continue
        elif sign not in awaited and _OPENER.match(line, start):
            awaited.setdefault(_CLOSERS[sign], start)
        else:
            opened_at = awaited.pop(sign, None)
            yield mark, opened_at, "".join(reversed(awaited))


def split_pages(text: str, length: int) -> Iterator[str]:
    """Cut a text into pieces of at most this length, between paragraphs where it can."""
    start = 0
    while start < len(text):
        end = start + length
        if end < len(text):
            found = ((text.rfind(mark, start + length // 2, end), mark) for mark in _BREAKS)
            end = next((at + len(mark) for at, mark in found if at >= 0), end)
        if page := text[start:end].strip():
            yield page
        start = end
