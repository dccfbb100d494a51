from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.dispatch import receiver

from adventures.moderation.reports import watching
from adventures.state import services
from memory.models import Memory
from memory.signals import memories_formed
from turns.models import Conversation, Turn
from turns.signals import path_changed


@receiver(path_changed)
def follow_path(conversation: Conversation, turns: Sequence[Turn], **kwargs: Any) -> None:
    if conversation.kind == Conversation.Kind.STORY:
        services.follow_path(conversation, turns)


@receiver(memories_formed)
def screen_memories(
    adventure_id: UUID, memories: Sequence[Memory], watch_list: str, **kwargs: Any
) -> None:
    watching.screen_memories(adventure_id, memories, watch_list)
