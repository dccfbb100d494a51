"""Play against real processes on loopback while things break, and check that nothing is lost.

python -m benchmarks.faults [--faults 100] [--seed 1] [--cluster]
"""

import argparse
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from random import Random

from benchmarks.faults.checks import Recovery, check_site, check_table
from benchmarks.faults.local import LOCAL_FAULTS
from benchmarks.faults.model import StandIn
from benchmarks.faults.site import Site, open_site
from benchmarks.faults.sitewide import CLUSTER_FAULTS, ONE_PROCESS_FAULTS
from benchmarks.faults.table import Table

TABLES = 3
LOG_CHARACTERS = 6_000


class Run:
    """Each round is a fault at every table, and then one for the whole site."""

    def __init__(self, site: Site, model: StandIn, seed: int, only: str) -> None:
        self.site, self.model, self.dice = site, model, Random(seed)
        self.faults = CLUSTER_FAULTS if site.redis else ONE_PROCESS_FAULTS
        self.local = deal(list(LOCAL_FAULTS), Random(f"{seed} local"))
        self.sitewide = deal([name for name in self.faults if only in name], Random(f"{seed} site"))
        self.recoveries: dict[str, list[Recovery]] = defaultdict(list)
        self.began = time.monotonic()
        self.tables = [Table(number, site, seed) for number in range(TABLES)]

    def inject(self, faults: int) -> None:
        with ThreadPoolExecutor(TABLES) as self.pool:
            list(self.pool.map(Table.open_conversations, self.tables))
            while (left := faults - sum(map(len, self.recoveries.values()))) > 0:
                names = list(islice(self.local, min(left, TABLES)))
                dice = [Random(self.dice.random()) for _ in names]
                recoveries = list(self.pool.map(self.strike_table, names, self.tables, dice))
                self.conclude(zip(names, recoveries, strict=True))
                if left > TABLES:
                    name = next(self.sitewide)
                    self.conclude([(name, self.strike_site(name))])

    def strike_table(self, name: str, table: Table, dice: Random) -> Recovery:
        try:
            LOCAL_FAULTS[name](table, self.model, dice)
            return check_table(table, time.monotonic())
        except Exception as error:
            error.add_note(f"The fault was: {name}")
            raise

    def strike_site(self, name: str) -> Recovery:
        steps = self.faults[name](self.site, self.tables, Random(self.dice.random()))
        try:
            with ExitStack() as playing:
                stops = [playing.enter_context(table.play()) for table in self.tables]
                next(steps)
                for stop in stops:
                    stop()
                next(steps, None)
                ended_at = time.monotonic()
            found = list(self.pool.map(check_table, self.tables, [ended_at] * TABLES))
        except Exception as error:
            error.add_note(f"The fault was: {name}")
            raise
        return Recovery(*map(max, zip(*found, strict=True)))

    def conclude(self, outcomes: Iterable[tuple[str, Recovery]]) -> None:
        check_site(self.site, self.model)
        for name, recovery in outcomes:
            self.recoveries[name].append(recovery)
            print(
                f"{time.monotonic() - self.began:5.0f} s  {name}: unstuck in "
                f"{recovery.unstuck:.1f} s, caught up in {recovery.caught_up:.1f} s",
                flush=True,
            )

    def report(self) -> None:
        print("\n| Fault | Times | Unstuck within, s | Caught up within, s |\n|---|---|---|---|")
        for name in (*self.faults, *LOCAL_FAULTS):
            if found := self.recoveries[name]:
                unstuck, caught_up = map(max, zip(*found, strict=True))
                print(f"| {name} | {len(found)} | {unstuck:.1f} | {caught_up:.1f} |")
        [(failed,)] = self.site.query("SELECT count(*) FROM turns_job WHERE failed")
        print(
            f"\nEvery check held: {sum(map(len, self.recoveries.values()))} faults in "
            f"{time.monotonic() - self.began:.0f} s, "
            f"{sum(len(table.actions) for table in self.tables):,} actions, "
            f"{sum(len(table.errors) for table in self.tables):,} tries without a reply, "
            f"{failed} jobs visibly failed."
        )


def deal(names: list[str], dice: Random) -> Iterator[str]:
    """Yield the names without end, shuffled, and each once before any comes again."""
    while True:
        yield from dice.sample(names, len(names))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cluster", action="store_true", help="needs PostgreSQL and Redis")
    parser.add_argument("--only", default="", help="only the sitewide faults with this in the name")
    parser.add_argument("--log", type=Path, help="a file to keep the servers' logs in")
    options = parser.parse_args()
    offered = CLUSTER_FAULTS if options.cluster else ONE_PROCESS_FAULTS
    if not any(options.only in name for name in offered):
        parser.error(f"--only must be part of one of: {', '.join(offered)}")

    with (
        tempfile.TemporaryDirectory() as folder,
        StandIn() as model,
        open_site(Path(folder), model.describe(), is_cluster=options.cluster) as site,
    ):
        try:
            run = Run(site, model, options.seed, options.only)
            run.inject(options.faults)
        except Exception:
            print(f"The logs end:\n{site.logs[-LOG_CHARACTERS:]}\n", file=sys.stderr)
            raise
        finally:
            if options.log:
                options.log.write_text(site.logs, encoding="utf-8")
        run.report()


if __name__ == "__main__":
    main()
