"""Where a character meets players outside the story."""

from dataclasses import dataclass

from django.db.models import QuerySet

from memory.scope import Scope
from personas.models import Character
from turns.audience import EVERYONE
from turns.models import Conversation, Group, Player
from turns.prepared import prepared


@dataclass(frozen=True)
class Meeting:
    """A character with a group, else alone with a player, else in public."""

    character: Character
    player: Player | None = None
    group: Group | None = None

    @property
    def scope(self) -> Scope:
        if self.group:
            return Scope.in_group(self.character.mind, self.group)
        if self.player:
            return Scope.alone_with(self.character.mind, self.player)
        return Scope.in_public(self.character.mind)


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
    if found := _find_conversation(character.pk, audience):
        return found[0]
    return Conversation.objects.get_or_create(
        character=character,
        audience=audience,
        defaults={"adventure_id": character.adventure_id, "kind": kind},
    )[0]


@prepared
def _find_conversation(character_id: int, audience: str) -> QuerySet[Conversation]:
    return Conversation.objects.filter(character=character_id, audience=audience)
