"""Move cards, and a character's note, to the places in a prompt that their authors chose."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

from django.db import models

from inference.prompts import Item, Prompt, Section

DEFAULT_DEPTH = 4
DEPTH_LIMIT = 10_000
# Whatever follows a text in the story is read anew each turn, so a cached prompt limits the depth.
DEEPEST_CACHED = 10
EXAMPLES_LABEL = "Example lines"


class Position(models.TextChoices):
    LORE = "", "With the other lore"
    BEFORE_CHARACTER = "before_character", "Before the character"
    AFTER_CHARACTER = "after_character", "After the character"
    BEFORE_EXAMPLES = "before_examples", "Before the example lines"
    AFTER_EXAMPLES = "after_examples", "After the example lines"
    BEFORE_NOTE = "before_note", "Before the author's note"
    AFTER_NOTE = "after_note", "After the author's note"
    AT_DEPTH = "at_depth", "In the story, at a depth"


class Role(models.TextChoices):
    """In the order in which texts of one depth are sent."""

    ASSISTANT = "assistant", "The model's own words"
    USER = "user", "The player's side"
    SYSTEM = "system", "A direction"


_AROUND_CHARACTER = Position.values[1:5]


class Placement(NamedTuple):
    position: str = Position.LORE
    # How many turns follow it. The action, or the cue that stands for one, is the last.
    depth: int = DEFAULT_DEPTH
    role: str = Role.SYSTEM
    # Of those in one place, the highest goes last.
    order: int = 0

    def is_early(self, deepest: int = DEEPEST_CACHED) -> bool:
        """Whether it lies in the start of a prompt, which a cached one keeps the same."""
        is_deep = self.position == Position.AT_DEPTH and self.depth > deepest
        return is_deep or self.position in _AROUND_CHARACTER


@dataclass(frozen=True, slots=True)
class PlacedItem(Item):
    placement: Placement = Placement()  # noqa: RUF009 (a tuple)


def place_item(item: Item, placement: Placement) -> Item:
    """Give an item its place. A direction within the story gets the brackets that all have."""
    if placement.position == Position.LORE or not (text := item.text.strip()):
        return item
    is_direction = placement.position == Position.AT_DEPTH and placement.role == Role.SYSTEM
    if is_direction and not (text.startswith("[") and text.endswith("]")):
        text = f"[{text}]"
    return PlacedItem(text, item.label, item.why, secret=item.secret, placement=placement)


def arrange_prompt(
    prompt: Prompt, *, always: Iterable[Item], cached: bool, sparing: bool
) -> Prompt:
    """Return the prompt with each placed item in its place, and no more tokens than it had.

    `always` are those that are in every prompt. Where another would change the start of a `cached`
    prompt, it stays with the lore. A `sparing` prompt's story is never interrupted.
    """
    steady = set(always)
    deepest = 1 if sparing else DEEPEST_CACHED if cached else DEPTH_LIMIT

    def may_move(item: PlacedItem) -> bool:
        return item in steady or not (cached and item.placement.is_early(deepest))

    moving = [
        _Moving(item, section)
        for section in prompt.body
        for item in section.items
        if isinstance(item, PlacedItem) and may_move(item)
    ]
    if not moving:
        return prompt
    moving.sort(key=lambda each: each.item.placement.order)
    moved = {each.item for each in moving}
    system = list(prompt.system)
    body = [replace(each, items=[i for i in each.items if i not in moved]) for each in prompt.body]
    _surround_character(system, body, moving)
    note = _find(body, "authors_note")
    body[note : note + 1] = [
        *_gather(moving, Position.BEFORE_NOTE),
        body[note],
        *_gather(moving, Position.AFTER_NOTE),
    ]
    _insert_at_depths(body, moving, deepest)
    return replace(prompt, system=system, body=body)


class _Moving(NamedTuple):
    item: PlacedItem
    source: Section


def _find(sections: Sequence[Section], name: str) -> int:
    return [section.name for section in sections].index(name)


def _gather(moving: Iterable[_Moving], *positions: Position) -> list[Section]:
    return [
        Section("lore", f"Lore {position.label.lower()}", [*items])
        for position in positions
        if (items := [each.item for each in moving if each.item.placement.position == position])
    ]


def _surround_character(system: list[Section], body: list[Section], moving: list[_Moving]) -> None:
    """The narrator has no profile, so its plot essentials stand for one."""
    has_profile = any(section.name == "profile" for section in system)
    sections, name = (system, "profile") if has_profile else (body, "plot_essentials")
    at = _find(sections, name)
    between = _gather(moving, Position.AFTER_CHARACTER, Position.BEFORE_EXAMPLES)
    anchor, examples = sections[at], []
    if between and (lines := [each for each in anchor.items if each.label == EXAMPLES_LABEL]):
        examples = [Section(name, EXAMPLES_LABEL, lines)]
        anchor = replace(anchor, items=[each for each in anchor.items if each not in lines])
    sections[at : at + 1] = [
        *_gather(moving, Position.BEFORE_CHARACTER),
        anchor,
        *between,
        *examples,
        *_gather(moving, Position.AFTER_EXAMPLES),
    ]


def _insert_at_depths(body: list[Section], moving: list[_Moving], deepest: int) -> None:
    def rank(each: _Moving) -> tuple[int, int, bool]:
        placement = each.item.placement
        return -placement.depth, Role.values.index(placement.role), each.source.name == "lore"

    in_story = (each for each in moving if each.item.placement.position == Position.AT_DEPTH)
    by_depth = {
        depth: _write_at_depth(depth, run)
        for depth, run in groupby(sorted(in_story, key=rank), lambda m: m.item.placement.depth)
    }
    action = _find(body, "action")
    body[action : action + 1] = [*by_depth.pop(1, []), body[action], *by_depth.pop(0, [])]

    at = _find(body, "recent")
    story, done = body[at], 0
    pieces: list[Section] = []

    def tell_until(end: int) -> None:
        piece = replace(story, items=story.items[done:end])
        # The heading, the cache's mark and the list of what was dropped go with the first piece.
        pieces.append(replace(piece, heading="", cache=False, dropped=[]) if done else piece)

    for depth, sections in by_depth.items():
        if depth <= deepest and (end := len(story.items) - (depth - 1)) > done:
            tell_until(end)
            done = end
        pieces += sections
    tell_until(len(story.items))
    body[at : at + 1] = pieces


def _write_at_depth(depth: int, moving: Iterable[_Moving]) -> list[Section]:
    def cast(item: PlacedItem) -> Item:
        # Some models refuse a prompt that ends with their own words, and others go on with them.
        is_own = item.placement.role == Role.ASSISTANT and depth > 0
        return replace(item, role="assistant") if is_own else item

    return [
        Section(name, f"{title} at depth {depth}", [cast(each.item) for each in run])
        for (name, title), run in groupby(moving, lambda m: (m.source.name, m.source.title))
    ]
