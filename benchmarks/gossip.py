"""What a rumor costs among 200 linked characters, by how many of them it reaches.

    python -m benchmarks.gossip [--database-url URL]

Jobs run in this process with no upkeep model, so that their queries can be counted. Times are
this process's processor time, which includes SQLite's work but not a PostgreSQL server's.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import django
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.rig import use_settings

CHARACTERS = 200
# Enough for three hops to reach everyone.
LINKS_ONWARD = 6
REACHES = (1, 6, 25, 50, 100, CHARACTERS - 1)
REPEATS = 5
ROLLS = 2_000
LEAK_CHANCE = 0.3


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
        from personas.observed_events import Event, observe

        observe(self.witness, [Event("Ana", "I took the ledger.")] * events)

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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", help="an empty PostgreSQL database; SQLite without it")
    database_url = parser.parse_args().database_url
    with tempfile.TemporaryDirectory() as folder:
        use_settings(
            DATABASE_URL=database_url or "",
            HEARSAY_DATA_DIR=folder,
            HEARSAY_UPKEEP_MODEL="none",
        )
        django.setup()
        call_command("migrate", verbosity=0)
        print("| Reached | ms | ms each | Queries | Queries each | Undo, ms |\n" + "|---" * 6 + "|")
        for reach in REACHES:
            report_reach(reach)
        report_share()


if __name__ == "__main__":
    main()
