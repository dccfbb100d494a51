"""Word a turn as AI Dungeon would for a script, and tell the story from what a script printed."""

import regex

from turns.models import Turn
from turns.player_text import phrase_action

# A line is the story's if at least this part of its words were there before the script ran.
LEAST_SHARED_PART = 0.5

# Chinese and Japanese have no spaces, so each of their characters counts as a word.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[^\W\p{Han}\p{Hiragana}\p{Katakana}]+")
_BRACKETED = regex.compile(r"\s*\[[^\]]*\]\s*")
_SUBJECT = regex.compile(r"^(?:you|i) ", regex.IGNORECASE)


def write_action(mode: str, text: str, name: str | None) -> str:
    """Return an action as a hook gets it. Give the player's `name` only if several people play."""
    if mode == Turn.Mode.SAY:
        return f'\n> {name} says "{text}"\n' if name else f'\n> You say "{text}"\n'
    if mode != Turn.Mode.DO:
        return text
    deed = " ".join(text.split()) if name else phrase_action(mode, text)
    return f"\n> {name or 'You'} {_SUBJECT.sub('', deed)}\n"


def read_action(mode: str, written: str, name: str | None) -> tuple[str, str]:
    """Return the mode and text of what an input hook made of an action.

    What no longer reads as the player's own deed or speech becomes a Story action.
    """
    written = written.strip()
    start = regex.escape(f"> {name or 'You'} ")
    if mode == Turn.Mode.SAY and (said := regex.fullmatch(rf'{start}says? "(.+)"', written)):
        return mode, said[1]
    if mode == Turn.Mode.DO and (done := regex.fullmatch(rf"{start}(.+)", written)):
        return mode, done[1] if name else f"You {done[1]}"
    return Turn.Mode.STORY, written.removeprefix("> ")


def find_printed_lines(text: str, before: str) -> list[int]:
    """Return the numbers of the lines that a script wrote, in what it made of `before`."""
    known = set(_WORD.findall(before.casefold()))

    def is_printed(line: str) -> bool:
        words = _WORD.findall(line.casefold())
        if not words or _BRACKETED.fullmatch(line):
            return line.strip() not in before
        return sum(word in known for word in words) < LEAST_SHARED_PART * len(words)

    return [number for number, line in enumerate(text.split("\n")) if is_printed(line)]


def adds_words(text: str, before: str) -> bool:
    return not set(_WORD.findall(text.casefold())) <= set(_WORD.findall(before.casefold()))


def is_all_printed(text: str, printed: list[int]) -> bool:
    return len(printed) == sum(bool(line.strip()) for line in text.split("\n"))
