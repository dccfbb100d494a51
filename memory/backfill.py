"""Rate, summarize and sort a long history that was imported all at once.

One job lasts until that is done. Its kind says whether upkeep may call a model meanwhile.
"""

from collections.abc import Sequence
from datetime import timedelta
from statistics import fmean
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet

from memory import bank, upkeep
from memory.models import Memory, Summary, Thread
from memory.summaries.blocks import SCENE_TURNS
from turns import jobs
from turns.models import Job

CATCH_UP = "catch up"
# Until it is rated, a memory stays at its thread's first version, with its start for a gist.
UNRATED_VERSION = 1
SKETCH_CHARACTERS = 160
RATED_AT_ONCE = 50
LOOK_AGAIN = timedelta(seconds=1)

# For the estimate: the most that a model reads of one turn, and what each turn adds in
# instructions and claims, and in each mind's summaries.
READ_TOKENS = 1_500
CLAIM_TOKENS_PER_TURN = 120
ROLL_UP_TOKENS_PER_TURN = 20

_KINDS = (CATCH_UP, upkeep.CATCH_UP_UNAIDED)
_MAY_ASK_MODEL = (upkeep.SUMMARIZE, upkeep.READ, upkeep.READ_REST, upkeep.FILE)


def sketch_gist(text: str) -> str:
    return text if len(text) <= SKETCH_CHARACTERS else f"{text[:SKETCH_CHARACTERS]}…"


def estimate_tokens(turns: int, sample: Sequence[int], *, characters: int, narrators: int) -> int:
    """Return about what a model would read and write, given the tokens of some of the turns."""
    read = fmean(min(tokens, READ_TOKENS) for tokens in sample)
    roll_ups = ROLL_UP_TOKENS_PER_TURN * (characters + narrators)
    return round(turns * (read + CLAIM_TOKENS_PER_TURN + roll_ups))


def begin(adventure_id: UUID, *, use_model: bool) -> None:
    jobs.enqueue(adventure_id, CATCH_UP if use_model else upkeep.CATCH_UP_UNAIDED, adventure_id)


def inherit(original_id: UUID, copy_id: UUID) -> None:
    """Continue an unfinished backfill in a fork, with a model only if the original had one."""
    for job in Job.objects.filter(kind__in=_KINDS, subject=str(original_id)):
        jobs.enqueue(copy_id, job.kind, copy_id)


def catch_up(adventure_id: UUID) -> timedelta | None:
    """Rate some memories. With none left, wait for the summaries and notebooks."""
    threads = list(_get_threads(adventure_id).select_related("mind"))
    if any(map(_rate_some, threads)):
        return jobs.AT_ONCE
    waiting = Job.objects.filter(adventure=adventure_id, failed=False, periodic=False)
    return LOOK_AGAIN if waiting.filter(kind__in=_MAY_ASK_MODEL).exists() else None


def measure_percent(adventure_id: UUID) -> int | None:
    """Return the backfill's progress, or None if there is no backfill."""
    if not Job.objects.filter(kind__in=_KINDS, subject=str(adventure_id), failed=False).exists():
        return None
    done = total = 0
    for thread in _get_threads(adventure_id).select_related("mind"):
        memories = thread.memories.count()
        scenes = Summary.objects.filter(thread=thread, level=1).count()
        done += memories - _get_unrated(thread).count() + scenes * SCENE_TURNS
        done += memories - thread.memories.filter(unread=True, valid=True).count()
        total += 3 * memories
    return min(99, 100 * done // max(total, 1))


def _get_threads(adventure_id: UUID) -> QuerySet[Thread]:
    return Thread.objects.filter(mind__adventure=adventure_id, conversation__isnull=False)


def _get_unrated(thread: Thread) -> QuerySet[Memory]:
    return Memory.objects.filter(thread=thread, version=UNRATED_VERSION)


def _rate_some(thread: Thread) -> bool:
    """Give the oldest unrated memories a gist and importance, and say whether there were any."""
    batch = list(_get_unrated(thread).order_by("pk").values_list("pk", "text")[:RATED_AT_ONCE])
    if not batch:
        return False
    described = {pk: bank.build_text_fields(text) for pk, text in batch}
    with transaction.atomic():
        # One that was edited meanwhile has a newer version, and its own gist.
        for pk, fields in described.items():
            Memory.objects.filter(pk=pk, version=UNRATED_VERSION).update(**fields)
        bank.change_memories(Memory.objects.filter(pk__in=described))
        if not _get_unrated(thread).exists():
            adventure_id = thread.mind.adventure_id
            upkeep.summarize_soon(adventure_id, thread.pk)
            upkeep.index_soon(adventure_id)
            _read_soon(thread)
    return True


def _read_soon(thread: Thread) -> None:
    """With a model, one job reads for every mind. Without, nothing is left for a model to find."""
    adventure_id = thread.mind.adventure_id
    if Job.objects.filter(kind=upkeep.CATCH_UP_UNAIDED, subject=str(adventure_id)).exists():
        jobs.enqueue(adventure_id, upkeep.READ_REST, thread.pk)
    else:
        jobs.enqueue(adventure_id, upkeep.READ, thread.conversation_id)
