"""Faults that strike one table. Several run side by side, each on a table of its own."""

from collections.abc import Callable
from functools import partial
from random import Random

from benchmarks.faults import model
from benchmarks.faults.checks import require
from benchmarks.faults.model import Answer, StandIn, Trouble
from benchmarks.faults.table import PLAYERS, Table
from tests.cluster.services import wait_until

# Upkeep leaves a model that has failed alone for a minute, so most faults spare it.
UPKEEP_SHARE = 0.25

# Returns when the fault has ended.
LocalFault = Callable[[Table, StandIn, Random], None]


def misbehave(
    answer: Callable[[Random], Answer], table: Table, stand_in: StandIn, dice: Random
) -> None:
    trouble = Trouble(partial(answer, dice), reaches_upkeep=dice.random() < UPKEEP_SHARE)
    stand_in.troubles[table.number] = trouble
    try:
        with table.play():
            wait_until(trouble.struck.is_set)
    finally:
        del stand_in.troubles[table.number]


def lose_embedder(table: Table, stand_in: StandIn, dice: Random) -> None:
    missing = table.site.worker.folder / f"no-embedder-{dice.getrandbits(32)}"
    table.site.choose_embedder(str(missing))
    for player in PLAYERS:
        require(table.send(table.compose(player)), "Play failed without its embedder")
    wait_until(lambda: not table.village.count_jobs())
    table.site.choose_embedder("none")


def drop_sockets(table: Table, stand_in: StandIn, dice: Random) -> None:
    wait_until(lambda: table.page.socket)
    for player in PLAYERS:
        table.send(table.compose(player), leave=True)
        table.page.drop()


LOCAL_FAULTS: dict[str, LocalFault] = {
    "model hangs": partial(misbehave, lambda dice: model.hang()),
    "model answers 429": partial(misbehave, lambda dice: model.refuse_for_now()),
    "model answers 500": partial(misbehave, lambda dice: model.break_down()),
    "model cuts its stream": partial(misbehave, lambda dice: dice.choice(model.CUTS)),
    "model returns garbage": partial(misbehave, lambda dice: dice.choice(model.GARBAGE)),
    "embedder is missing": lose_embedder,
    "sockets drop": drop_sockets,
}
