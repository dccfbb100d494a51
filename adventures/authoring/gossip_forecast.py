"""Estimate how far news will spread through a world's gossip network."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from uuid import UUID

from django.db.models import QuerySet

from adventures.models import World
from personas.gossip.links import choose_hearers
from personas.models import Grapevine, Link, Persona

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
    """Return the odds of each persona who may hear what `first` learns, by simulating gossip.

    `chances` is keyed by teller, then hearer. `restraint` applies only to the first teller.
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


def get_links(world: World) -> QuerySet[Link]:
    """Return the links within the world, less those to the copies that adventures keep."""
    return Link.objects.filter(teller__world=world, hearer__world=world)


def get_rules(world: World) -> Grapevine:
    return getattr(world, "gossip", None) or Grapevine()


def forecast_news(world: World, first: Persona, *, promised: bool) -> dict[str, Odds]:
    """Return who may hear what a persona learns, if it `promised` to keep it quiet or not."""
    chances: dict[str, dict[str, float]] = defaultdict(dict)
    links = get_links(world).values_list("teller__slug", "hearer__slug", "leak_chance")
    for teller, hearer, chance in links:
        chances[teller][hearer] = chance
    restraint = first.discretion if promised else 0
    return forecast(chances, first.slug, max_hops=get_rules(world).max_hops, restraint=restraint)
