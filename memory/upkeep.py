"""The jobs that follow a change to a mind."""

from uuid import UUID

from turns import jobs

INDEX = "index"
SUMMARIZE = "summarize"
# While an adventure has this job, its upkeep asks no model: nobody agreed to what that would cost.
CATCH_UP_UNAIDED = "catch up without a model"


def index_soon(adventure_id: UUID, *, wake: bool = True) -> None:
    jobs.enqueue(adventure_id, INDEX, adventure_id, wake_worker=wake)


def summarize_soon(adventure_id: UUID, thread_id: int, *, wake: bool = True) -> None:
    jobs.enqueue(adventure_id, SUMMARIZE, thread_id, wake_worker=wake)
