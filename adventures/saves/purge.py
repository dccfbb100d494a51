"""Deleting hidden adventures, in transactions short enough not to hold up play."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adventures.models import Adventure, Card, Trigger, World
from personas.models import Persona
from turns import jobs
from turns.errors import Conflict
from turns.models import Conversation, Job, PromptBundle, Provenance, Turn

PURGE = "purge"
# These jobs belong to the original, and name a fork of it: one that is being made, or was given up.
UNFINISHED_FORK = "unfinished_fork"
ABANDONED_FORK = "abandoned_fork"
PURGE_ROWS = 100
# A copy that is still hidden after this long was cut off by a crash.
ABANDONED_AFTER = timedelta(hours=6)


def purge_soon(adventure_id: UUID) -> None:
    jobs.enqueue(adventure_id, PURGE, adventure_id)


def purge_if_abandoned(adventure_id: UUID) -> None:
    jobs.schedule(adventure_id, PURGE, adventure_id, due_at=timezone.now() + ABANDONED_AFTER)


def keep(adventure_id: UUID) -> None:
    """Call off the purge of a copy that is whole."""
    Job.objects.filter(adventure=adventure_id, kind=PURGE).delete()


def discard(original_id: UUID, copy_id: UUID) -> None:
    """Purge a hidden copy soon, or at once if a player is erased from its original before that."""
    purge_soon(copy_id)
    jobs.schedule(original_id, ABANDONED_FORK, copy_id, due_at=timezone.now() + ABANDONED_AFTER)


def begin_fork(original_id: UUID, fork_id: UUID) -> None:
    purge_if_abandoned(fork_id)
    jobs.schedule(original_id, UNFINISHED_FORK, fork_id, due_at=timezone.now() + ABANDONED_AFTER)


def finish_fork(fork_id: UUID) -> None:
    """Refuse to publish a fork that was abandoned meanwhile."""
    deleted, _ = Job.objects.filter(kind=UNFINISHED_FORK, subject=str(fork_id)).delete()
    if not deleted:
        raise Conflict(
            "A player was erased, or a slot loaded, while the story was being copied. Try again."
        )


def abandon_forks(original_id: UUID) -> None:
    """Give up every unfinished fork of an adventure, whether or not it is still being made."""
    unfinished = Job.objects.filter(adventure=original_id, kind=UNFINISHED_FORK)
    unfinished.update(kind=ABANDONED_FORK, due_at=timezone.now())


def purge_abandoned_forks(original_id: UUID) -> None:
    """Delete them now, rather than leave that to their jobs."""
    for job in Job.objects.filter(adventure=original_id, kind=ABANDONED_FORK):
        while purge_some(job.subject):
            pass
        job.delete()


@transaction.atomic
def purge_some(adventure_id: str) -> bool:
    """Delete a batch of a hidden adventure's rows, and say whether any are left."""
    adventure = Adventure.objects.filter(pk=adventure_id, hidden=True).first()
    if adventure is None:
        return False
    Conversation.objects.filter(adventure=adventure, head__isnull=False).update(head=None)
    for rows in (
        Provenance.objects.filter(adventure=adventure),
        Turn.objects.filter(conversation__adventure=adventure),
        PromptBundle.objects.filter(conversation__adventure=adventure),
    ):
        # Newest first, because rows point at older ones.
        if batch := list(rows.order_by("-pk").values_list("pk", flat=True)[:PURGE_ROWS]):
            rows.filter(pk__in=batch).delete()
            return True
    adventure.delete()
    purge_deleted_worlds()
    return False


def purge_deleted_worlds() -> None:
    """Remove, history and all, each deleted world that no adventure reads any more."""
    played = Persona.objects.filter(world__deleted=True, characters__isnull=False)
    unread = World.with_hidden.filter(deleted=True, adventures=None)
    for world in unread.exclude(pk__in=played.values("world")):
        for model in (Card, Persona, Trigger):
            model.history.filter(world=world).delete()
        world.history.all().delete()
        world.delete()
