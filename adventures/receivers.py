from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from adventures.state import services
from turns.models import Conversation, Turn
from turns.signals import path_changed


@receiver(path_changed)
def follow_path(conversation: Conversation, turns: Sequence[Turn], **kwargs: Any) -> None:
    if conversation.kind == Conversation.Kind.STORY:
        services.follow_path(conversation, turns)
