"""Rules for fitting a prompt into its budget."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from inference.prompts import BREAK_TOKENS, Item, Section
from inference.tokens import clip_to_tokens

# A clipped turn shorter than this says too little to be worth its room.
SHORTEST_CLIP_TOKENS = 16

K = TypeVar("K")


class PromptTooLong(Exception):
    code = "prompt_too_long"


def find_room(required: Sequence[Section], budget_tokens: int) -> int:
    """Return the tokens left after the parts that must stay, or say which is too long."""
    needed = sum(section.tokens for section in required)
    if needed > budget_tokens:
        longest = max(required, key=lambda section: section.tokens)
        raise PromptTooLong(
            f"Too long for the context: {longest.title.lower()} ({longest.tokens:,} tokens). "
            f"The parts that must stay need {needed:,} tokens, and the context length is "
            f"{budget_tokens:,}. Shorten it, or raise the context length if the model has room."
        )
    return budget_tokens - needed


def share_out(room: int, shares: Mapping[K, float], needs: Mapping[K, int]) -> dict[K, int]:
    """Divide room by shares. What one section doesn't need goes to the others."""
    allotted = {}
    shares_left = sum(shares.values())
    for name in sorted(shares, key=lambda name: needs[name] / shares[name]):
        allotted[name] = min(needs[name], room, int(room * shares[name] / shares_left + 1e-6))
        room -= allotted[name]
        shares_left -= shares[name]
    return allotted


def take_what_fits(items: Iterable[Item], room: int) -> tuple[list[Item], list[Item]]:
    """Split items, given best first, into those that fit and those that don't."""
    kept: list[Item] = []
    left: list[Item] = []
    for item in items:
        if item.tokens <= room:
            kept.append(item)
            room -= item.tokens
        else:
            left.append(item)
    return kept, left


def take_newest(items: Sequence[Item], room: int) -> list[Item]:
    """Return the longest unbroken ending that fits. A newest item too long by itself is clipped."""
    count = 0
    for item in reversed(items):
        if item.tokens > room:
            break
        room -= item.tokens
        count += 1
    if count or not items or room < SHORTEST_CLIP_TOKENS:
        return list(items[len(items) - count :])
    ending = clip_to_tokens(items[-1].text, room - BREAK_TOKENS, keep="end")
    return [replace(items[-1], text=ending, why="only its end fits")]
