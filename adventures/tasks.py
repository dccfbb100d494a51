from datetime import timedelta

from adventures.saves import purging
from turns import jobs


@jobs.handles(purging.PURGE)
def purge_adventure(adventure_id: str) -> timedelta | None:
    return jobs.AT_ONCE if purging.purge_some(adventure_id) else None
