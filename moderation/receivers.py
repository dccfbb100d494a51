from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.dispatch import receiver

from memory.models import Memory
from memory.signals import memories_formed
from moderation import watch_lists


@receiver(memories_formed)
def screen_memories(
    adventure_id: UUID, memories: Sequence[Memory], watch_list: str, **kwargs: Any
) -> None:
    watch_lists.screen_memories(adventure_id, memories, watch_list)
