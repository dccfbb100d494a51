from datetime import timedelta
from uuid import UUID

from celery import shared_task

from adventures import character_ticks
from adventures.saves import purge
from adventures.triggers import firing, settling
from turns import jobs


@jobs.handles(purge.PURGE, bulky=True)
@jobs.handles(purge.UNFINISHED_FORK, bulky=True)
@jobs.handles(purge.ABANDONED_FORK, bulky=True)
def purge_adventure(adventure_id: str) -> timedelta | None:
    return jobs.AT_ONCE if purge.purge_some(adventure_id) else None


@jobs.handles(firing.SETTLE)
def settle_triggers(adventure_id: str) -> None:
    settling.settle(UUID(adventure_id))


@shared_task(name="adventures.tick_attended", ignore_result=True)
def tick_attended() -> None:
    character_ticks.tick_attended()
