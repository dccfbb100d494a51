from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.dispatch import receiver
from simple_history.signals import post_create_historical_record

from accounts.models import User
from adventures import audit
from adventures.models import World
from inference.signals import model_settings_saved
from memory.models import Memory
from memory.signals import memories_formed
from moderation import watch_lists


@receiver(memories_formed)
def screen_memories(
    adventure_id: UUID, memories: Sequence[Memory], watch_list: str, **kwargs: Any
) -> None:
    watch_lists.screen_memories(adventure_id, memories, watch_list)


@receiver(model_settings_saved)
def log_model_settings(user: User, **kwargs: Any) -> None:
    audit.record(user, "change model settings")


@receiver(post_create_historical_record)
def log_owners_edit(instance: Any, history_user: User | None, **kwargs: Any) -> None:
    """Log a site owner's save in someone else's world. A creator's own are only in History."""
    if history_user and history_user.is_superuser:
        world = instance if isinstance(instance, World) else instance.world
        if world.owner_id != history_user.pk:
            action = f"save {instance._meta.model_name}"
            audit.record(history_user, action, world=world, subject=str(instance))
