"""Turn model output into story: cut labels, player lines and prompt text; join continuations."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from prose.cleaning import clean_text
from prose.quoting import quote_name
from prose.sentences import find_sentence_ends, split_sentences, trim_to_sentences

_GENERIC_PLAYER_LABELS = ("You", "Player", "User")
_HEADINGS = ("Recent Story", "World Lore", "Story Summary", "Memories", "Author['’]s note")

# Every repeat is bounded, so that a search takes linear time and a stream is held back briefly.
_GAP = r"[ \t]{0,8}"
_EMPHASIS = r"[*_]{0,3}"
_COLON = rf"{_EMPHASIS} ?[:：]"
_HEADING = rf"{_GAP}(?:#{{1,6}} )?{_EMPHASIS}(?:{'|'.join(_HEADINGS)}){_COLON}"
_AUTHORS_NOTE = r"\[Author['’]s note:"
_FENCE = regex.compile(r"^ {0,3}(`{3,})[^`\n]*$", regex.MULTILINE)
_NARRATOR_LABEL = regex.compile(
    r"\*\*Narrator(?::\*\*|\*\*:)|\*Narrator(?::\*|\*:)|Narrator:", regex.IGNORECASE
)

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}。！？，、」』]"
_NEEDS_NO_SPACE = regex.compile(rf"(?<=[\s—]|{_UNSPACED})|[,;:!?)”’]|\.(?!\.)|[*\"]+(?:\s|$)")


class _Patterns(NamedTuple):
    player_line: regex.Pattern[str]
    cut: regex.Pattern[str]


def tidy_reply(
    text: str,
    *,
    player_names: Sequence[str],
    raw: bool = False,
    stopped: bool = False,
    cut_off: bool = False,
) -> str:
    """Return the story in a finished reply, which may be none.

    A reply that the model ended by itself is whole. One that the player `stopped`, or that was
    `cut_off` at the length limit, is trimmed to whole sentences and list items unless `raw`.
    If it has none it is kept as it is, or dropped if it was stopped.
    """
    patterns = _compile_patterns(tuple(player_names))
    echo, story = _split_echo(clean_text(text) + "\n", patterns)
    if cut := patterns.cut.search(story):
        story = story[: cut.start()]
    # Small models go on with the story on the very line where they repeated the action.
    if not story.strip() and echo.startswith("> You"):
        story = echo.removeprefix(split_sentences(echo)[0])
    story = story.strip()
    if raw or cut or not (stopped or cut_off):
        return story
    return _close_fence(trim_to_sentences(story) or ("" if stopped else story))


def show_so_far(text: str, *, player_names: Sequence[str]) -> tuple[str, bool]:
    """Return the part of an unfinished reply that is safe to show, and whether it reached a cut.

    As the reply grows, what is shown only grows. After a cut the model can be stopped.
    """
    patterns = _compile_patterns(tuple(player_names))
    _, story = _split_echo(clean_text(text), patterns)
    if (label := _NARRATOR_LABEL.match(story, partial=True)) and label.partial:
        return "", False
    if cut := patterns.cut.search(story, partial=True):
        return story[: cut.start()].rstrip(), not cut.partial
    return story.rstrip(), False


def find_player_line(text: str, player_names: Sequence[str]) -> regex.Match[str] | None:
    """Find where a reply starts a line as the player, other than by repeating their action."""
    patterns = _compile_patterns(tuple(player_names))
    echo, story = _split_echo(text, patterns)
    starts = (patterns.player_line.match(line) for line in story.splitlines())
    only_line = patterns.player_line.match(echo) if not story.strip() else None
    return next(filter(None, starts), only_line)


def _close_fence(text: str) -> str:
    fences = _FENCE.findall(text)
    return f"{text}\n{fences[-1]}" if len(fences) % 2 else text


def _split_echo(text: str, patterns: _Patterns) -> tuple[str, str]:
    """Return the first line if it repeats the player's action, and the rest without its label."""
    story = _drop_narrator_label(text)
    if not patterns.player_line.match(story):
        return "", story
    echo, _, story = story.partition("\n")
    return echo, _drop_narrator_label(story)


def _drop_narrator_label(text: str) -> str:
    text = text.lstrip()
    label = _NARRATOR_LABEL.match(text)
    return text[label.end() :].lstrip() if label else text


@lru_cache(maxsize=256)
def _compile_patterns(player_names: tuple[str, ...]) -> _Patterns:
    spellings = (each for name in player_names for each in (name, quote_name(name)))
    names = [regex.escape(" ".join(name.split())) for name in spellings if name.strip()]
    anyone = "|".join([*names, *_GENERIC_PLAYER_LABELS])
    action = rf">{_GAP}{_EMPHASIS}You\W"
    label = rf"(?:>{_GAP})?{_EMPHASIS}(?:{anyone}){_EMPHASIS}(?: \([^()\n]{{1,80}}\))?{_COLON}"
    player_line = rf"{_GAP}(?:{action}|{label})"
    flags = regex.IGNORECASE | regex.MULTILINE
    return _Patterns(
        player_line=regex.compile(player_line, flags),
        cut=regex.compile(rf"^(?:{player_line}|{_HEADING})|{_AUTHORS_NOTE}", flags),
    )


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
