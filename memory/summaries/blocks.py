"""The shape of a summary tree.

Blocks sit at fixed positions, so a change to one turn touches one block on each level and no other.
"""

from collections.abc import Iterator
from typing import NamedTuple

from prose.messages import gettext_noop

SCENE_TURNS = 12
FAN_OUT = 4
# A block of this level spans more positions than their column can count.
TOP_LEVEL = 15
# A scene isn't summarized until this many turns follow it, which puts it out of Retry's reach.
SETTLING_TURNS = 2

_TITLES = (
    gettext_noop("Scene %(number)s"),
    gettext_noop("Chapter %(number)s"),
    gettext_noop("Part %(number)s"),
    gettext_noop("Book %(number)s"),
    gettext_noop("Saga %(number)s"),
)


class Block(NamedTuple):
    level: int
    start: int

    @classmethod
    def around(cls, position: int, level: int = 1) -> "Block":
        return cls(level, position - position % count_turns(level))

    @property
    def end(self) -> int:
        return self.start + count_turns(self.level)

    @property
    def children(self) -> list["Block"]:
        if self.level == 1:
            return []
        starts = range(self.start, self.end, count_turns(self.level - 1))
        return [Block(self.level - 1, start) for start in starts]

    @property
    def title(self) -> str:
        title = _TITLES[min(self.level, len(_TITLES)) - 1]
        return title % {"number": self.start // count_turns(self.level) + 1}

    def contains(self, other: "Block") -> bool:
        return self.level > other.level and self.start <= other.start < self.end


def count_turns(level: int) -> int:
    return SCENE_TURNS * FAN_OUT ** (level - 1)


def count_settled(length: int) -> int:
    """Return how many turns of a thread lie in scenes that are ready to be summarized."""
    return Block.around(max(0, length - SETTLING_TURNS)).start


def list_blocks(end: int) -> Iterator[Block]:
    """Yield every whole block before `end`, each after its children."""
    for stop in range(SCENE_TURNS, end + 1, SCENE_TURNS):
        level = 1
        while stop % count_turns(level) == 0:
            yield Block(level, stop - count_turns(level))
            level += 1


def find_roots(end: int) -> list[Block]:
    """Return the fewest blocks that span the whole scenes before `end`."""
    roots: list[Block] = []
    start = 0
    while start + SCENE_TURNS <= end:
        level = 1
        while start + count_turns(level + 1) <= end:
            level += 1
        roots.append(Block(level, start))
        start = roots[-1].end
    return roots


def find_cover(end: int) -> list[Block]:
    """Return blocks that span the whole scenes before `end`: large ones first, scenes last."""
    cover = find_roots(end)
    while cover and cover[-1].children:
        cover[-1:] = cover[-1].children
    return cover
