"""Mute a character in one conversation. It still hears, and answers when it is asked by name."""

from collections.abc import Iterable

from personas.conversations import is_group_chat, list_chat_characters
from personas.models import Character
from turns import events, log
from turns.database import atomic_with_retry
from turns.errors import Conflict
from turns.models import Conversation


@atomic_with_retry
def set_muted(conversation: Conversation, character: Character, *, muted: bool) -> Conversation:
    """Mute or unmute a character. It is a setting, so undo doesn't take it back."""
    conversation = log.lock(conversation.pk)
    if is_group_chat(conversation):
        is_there = character in list_chat_characters(conversation.pk)
    else:
        is_there = conversation.character_id in (None, character.pk)
    if not is_there:
        raise Conflict(f"{character} isn't in that chat.")
    slugs, own = set(conversation.muted_slugs), {character.persona.slug}
    conversation.muted = "\n".join(sorted(slugs | own if muted else slugs - own))
    conversation.save(update_fields=["muted"])
    events.announce_change(conversation)
    return conversation


def is_muted(conversation: Conversation, character: Character) -> bool:
    return bool(conversation.muted) and character.persona.slug in conversation.muted_slugs


def list_unmuted(conversation: Conversation, characters: Iterable[Character]) -> list[Character]:
    return [each for each in characters if not is_muted(conversation, each)]
