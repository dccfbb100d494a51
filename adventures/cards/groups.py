"""Inclusion groups: of the cards in one group that could fire together, only one does."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from random import Random

from adventures.cards.conditions import CardSpec

Score = Callable[[CardSpec], int]


def find_losers(
    cards: Mapping[int, CardSpec], *, taken: Collection[str], score: Score, seed: int
) -> dict[int, str]:
    """Return each card that must give way, with the group in which it lost.

    `taken` are the groups of the cards that have fired already.
    """
    groups: dict[str, list[int]] = defaultdict(list)
    for number in sorted(cards):
        for group in cards[number].groups:
            groups[group].append(number)
    losers = {number: group for group in groups if group in taken for number in groups[group]}
    for group, numbers in groups.items():
        if rivals := {number: cards[number] for number in numbers if number not in losers}:
            winner = _choose(rivals, score, Random(f"{seed} {group}"))
            losers |= {number: group for number in rivals if number != winner}
    return losers


def _choose(rivals: Mapping[int, CardSpec], score: Score, rng: Random) -> int:
    if any(card.group_scoring for card in rivals.values()):
        best = max(map(score, rivals.values()))
        rivals = {n: c for n, c in rivals.items() if not c.group_scoring or score(c) == best}
    if overriding := [number for number, card in rivals.items() if card.group_override]:
        return max(overriding, key=lambda number: rivals[number].order)
    weights = [card.group_weight for card in rivals.values()]
    return rng.choices(list(rivals), weights)[0] if any(weights) else min(rivals)
