from datetime import timedelta

from celery import shared_task

from adventures import initiative
from adventures.identity import shredding
from adventures.saves import purging
from turns import jobs


@jobs.handles(purging.PURGE, bulky=True)
def purge_adventure(adventure_id: str) -> timedelta | None:
    return jobs.AT_ONCE if purging.purge_some(adventure_id) else None


@jobs.handles(shredding.SHRED)
def empty_log(adventure_id: str) -> timedelta | None:
    return None if shredding.empty_log() else shredding.RETRY_AFTER


@shared_task(name="adventures.tick_attended", ignore_result=True)
def tick_attended() -> None:
    initiative.tick_attended()
