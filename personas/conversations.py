"""Where a character meets players outside the story."""

from personas.models import Character
from turns.audience import EVERYONE
from turns.models import Conversation, Group, Player


def get_conversation(
    character: Character, player: Player | None, group: Group | None = None
) -> Conversation:
    """Return the character's talk with a group, else with a player, else what it sees in public."""
    if group:
        kind, audience = Conversation.Kind.GROUP, group.audience
    elif player:
        kind, audience = Conversation.Kind.PRIVATE, player.audience
    else:
        kind, audience = Conversation.Kind.PUBLIC, EVERYONE
    return Conversation.objects.get_or_create(
        character=character,
        audience=audience,
        defaults={"adventure_id": character.adventure_id, "kind": kind},
    )[0]
