from datetime import timedelta
from uuid import UUID

from personas import growth
from personas.gossip import authored_rumors, rumor_spread, upkeep
from turns import jobs


# After the reading, which starts rumors.
@jobs.handles(upkeep.SPREAD, urgent=True, last=True)
def spread_rumors(adventure_id: str) -> timedelta | None:
    return rumor_spread.spread_some(UUID(adventure_id))


@jobs.handles(upkeep.PLANT_LINES)
def plant_lines(adventure_id: str) -> None:
    authored_rumors.plant_lines(UUID(adventure_id))


@jobs.handles(growth.GROW)
def grow(thread_id: str) -> timedelta | None:
    return jobs.AT_ONCE if growth.grow_some(int(thread_id)) else None
