"""What a rumor costs among 200 linked characters, and what a line costs among 30 all linked.

    python -m benchmarks.gossip [--database-url URL] [--only-lines]

Jobs run in this process with no upkeep model, so that their queries can be counted. Times are
this process's processor time, which includes SQLite's work but not a PostgreSQL server's.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from itertools import permutations
from typing import Any, NamedTuple

from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.recall_rig import open_product
from benchmarks.scene_rig import script_models

CHARACTERS = 200
# Enough for three hops to reach everyone.
LINKS_ONWARD = 6
REACHES = (1, 6, 25, 50, 100, CHARACTERS - 1)
REPEATS = 5
ROLLS = 2_000
LEAK_CHANCE = 0.3
NEIGHBOURS = 30
LINES = {
    "Chatter": "Lovely weather today.",
    "News": "The miller stole the {} from the harbor master.",
    "A deed": "*I stab you and burn your {}*",
    "A denial": "The miller never stole the {}.",
}
GOODS = ("ledger", "lantern", "compass", "anchor", "chart", "cargo", "telescope")


class Cost(NamedTuple):
    milliseconds: float
    queries: int


class Village:
    """A tree of characters, each linked to its children and back to its parent."""

    def __init__(self, reach: int, leak_chance: float = 1) -> None:
        from accounts.models import User
        from adventures.lifecycle import start_adventure
        from adventures.models import World
        from personas.models import Link, Persona

        name = f"village-{World.objects.count()}"
        world = World.objects.create(slug=name, name=name)
        people = Persona.objects.bulk_create(
            Persona(world=world, slug=f"npc-{number}", name=f"Villager {number}")
            for number in range(CHARACTERS)
        )
        for number, child in enumerate(people[1:], 1):
            parent = people[(number - 1) // LINKS_ONWARD]
            onward = Link(teller=parent, hearer=child, leak_chance=leak_chance * (number <= reach))
            Link.objects.bulk_create([onward, Link(teller=child, hearer=parent, leak_chance=1)])
        self.adventure = start_adventure(User.objects.create_user(name), world=world)
        self.witness = self.adventure.cast[0]

    def witness_news(self, events: int = 1) -> None:
        from memory.claims.reading import read_ready
        from personas.observed_events import Event, observe

        observe(self.witness, [Event("Ana", "I took the ledger.")] * events)
        while read_ready(self.witness.conversations.get().pk):
            pass

    def spread(self) -> None:
        from personas.gossip.rumor_spread import spread_some

        while spread_some(self.adventure.pk) is not None:
            pass

    def undo(self) -> None:
        from adventures.play import history
        from adventures.sharing.undo_permissions import Unchecked

        history.undo(self.witness.conversations.get(), Unchecked())

    def count_hearers(self) -> int:
        return self.adventure.rumors.filter(hops__gt=0, memory__valid=True).count()


def measure(work: Callable[[], Any]) -> Cost:
    connection.queries_log.clear()
    with CaptureQueriesContext(connection) as queries:
        began = time.process_time()
        work()
        return Cost((time.process_time() - began) * 1000, len(queries))


def report_reach(reach: int) -> None:
    village = Village(reach)
    spreads, undos = [], []
    for _ in range(REPEATS):
        village.witness_news()
        spreads.append(measure(village.spread))
        reached = village.count_hearers()
        undos.append(measure(village.undo).milliseconds)
    milliseconds, queries = map(statistics.median, zip(*spreads, strict=True))
    print(
        f"| {reached} | {milliseconds:.0f} | {milliseconds / reached:.1f} | {queries} "
        f"| {queries / reached:.1f} | {statistics.median(undos):.0f} |"
    )


def report_share() -> None:
    village = Village(1, LEAK_CHANCE)
    village.witness_news(ROLLS)
    rolled = village.adventure.rumors.exclude(untold={}).count()
    village.spread()
    heard = village.count_hearers()
    print(
        f"\nOf {ROLLS:,} events at a chance of {LEAK_CHANCE:.0%}, {rolled} rolled a leak and "
        f"{heard} were heard: {heard / ROLLS:.1%}."
    )


def report_lines() -> None:
    """Time a Say with its reply and all its upkeep, heard by one and passed on, or heard by all."""
    from personas.models import Link, Persona
    from tests.game import Game

    os.environ["HEARSAY_MODEL"] = "openai:story"
    model = script_models(None)
    print(f"\n| Witnesses | {' | '.join(LINES)} |\n" + "|---" * (len(LINES) + 1) + "|")
    for witnesses in (1, NEIGHBOURS):
        game = Game.start(model)
        for number in range(NEIGHBOURS):
            game.add_npc(f"npc-{number}", place="" if number < witnesses else "far away")
        people = Persona.objects.filter(world__slug=game.world)
        Link.objects.bulk_create(
            Link(teller=one, hearer=other, leak_chance=1) for one, other in permutations(people, 2)
        )

        def say(line: str, game: Game = game) -> float:
            began = time.process_time()
            game.act("say", line, to="npc-0")
            game.run_upkeep()
            return (time.process_time() - began) * 1000

        times = [[say(line.format(thing)) for line in LINES.values()] for thing in GOODS]
        medians = (f"{statistics.median(each):.0f} ms" for each in zip(*times, strict=True))
        print(f"| {witnesses} | {' | '.join(medians)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    parser.add_argument("--only-lines", action="store_true", help="leave out the 200 characters")
    options = parser.parse_args()
    with open_product(options.database_url, HEARSAY_RATE_LIMITS="off"):
        if not options.only_lines:
            print("| Reached | ms | ms each | Queries | Queries each | Undo, ms |")
            print("|---" * 6 + "|")
            for reach in REACHES:
                report_reach(reach)
            report_share()
        report_lines()


if __name__ == "__main__":
    main()
