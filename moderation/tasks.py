from datetime import timedelta

from moderation.erasure import wal_checkpoint
from turns import jobs


@jobs.handles(wal_checkpoint.SHRED)
def truncate_wal(adventure_id: str) -> timedelta | None:
    return None if wal_checkpoint.truncate_wal() else wal_checkpoint.RETRY_AFTER
