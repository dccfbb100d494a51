"""How far a piece of news is likely to travel."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from uuid import UUID

from personas.gossip.rolls import choose_hearers

# These put an estimate within about two points of the true chance, and a huge network within six.
MOST_TRIALS = 2_000
FEWEST_TRIALS = 300
MOST_ROLLS = 200_000

Chances = Mapping[str, Mapping[str, float]]


class Odds(NamedTuple):
    chance: float
    # The fewest retellings by which it arrived.
    hops: int


def forecast(
    chances: Chances, first: str, *, max_hops: int, restraint: float = 0
) -> dict[str, Odds]:
    """Return the odds of each persona who may hear what `first` learns, by play's own rolls.

    `chances` goes by teller and then hearer. `restraint` holds back the first teller alone.
    """
    links = sum(map(len, chances.values()))
    trials = max(FEWEST_TRIALS, min(MOST_TRIALS, MOST_ROLLS // max(links, 1)))
    heard: Counter[str] = Counter()
    fewest_hops: dict[str, int] = {}
    for trial in range(trials):
        for hearer, hops in _spread(chances, first, UUID(int=trial), max_hops, restraint):
            heard[hearer] += 1
            fewest_hops[hearer] = min(hops, fewest_hops.get(hearer, hops))
    return {slug: Odds(times / trials, fewest_hops[slug]) for slug, times in heard.most_common()}


def _spread(
    chances: Chances, first: str, seed: UUID, max_hops: int, restraint: float
) -> Iterator[tuple[str, int]]:
    aware, tellers = {first}, [first]
    for hops in range(1, max_hops + 1):
        told: list[str] = []
        for teller in tellers:
            unaware = {k: chance for k, chance in chances.get(teller, {}).items() if k not in aware}
            told += choose_hearers(seed, teller, unaware, restraint=restraint if hops == 1 else 0)
            aware.update(told)
        yield from ((hearer, hops) for hearer in told)
        tellers = told
