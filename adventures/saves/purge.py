"""Deleting hidden adventures, in transactions short enough not to hold up play."""

from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from adventures.models import Adventure, Card, World
from personas.models import Persona
from turns import jobs
from turns.models import Conversation, PromptBundle, Provenance, Turn

PURGE = "purge"
PURGE_ROWS = 100
# A copy that is still hidden after this long was cut off by a crash.
ABANDONED_AFTER = timedelta(hours=6)


def purge_soon(adventure_id: UUID) -> None:
    jobs.enqueue(adventure_id, PURGE, adventure_id)


def purge_if_abandoned(adventure_id: UUID) -> None:
    jobs.schedule(adventure_id, PURGE, adventure_id, due_at=timezone.now() + ABANDONED_AFTER)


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
        for model in (Card, Persona):
            model.history.filter(world=world).delete()
        world.history.all().delete()
        world.delete()
