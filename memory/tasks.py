from datetime import timedelta

from memory import upkeep
from memory.summaries import building
from turns import jobs


@jobs.handles(upkeep.SUMMARIZE)
def summarize_thread(thread_id: str) -> timedelta | None:
    return jobs.AT_ONCE if building.summarize_some(int(thread_id)) else None
