"""Find or create a character's private, group and public conversations."""

from dataclasses import dataclass

from django.db.models import QuerySet

from memory.models import Mind
from memory.scope import Scope
from personas.models import Character, GroupChat
from turns.audience import EVERYONE
from turns.errors import Conflict
from turns.models import Conversation, Group, Player
from turns.prepared import prepared


@dataclass(frozen=True)
class Meeting:
    """Whom a character is talking to: a group, else one player, else everyone."""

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
    """Return the character's talk with a group, else with a player, else what it sees in public.

    A group that was made as a group chat has one conversation for all of its characters.
    """
    if group and (chats := GroupChat.objects.filter(group=group).select_related("conversation")):
        if character not in list_chat_characters(chats[0].conversation_id):
            raise Conflict(f"{character} isn't in that group chat.")
        return chats[0].conversation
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


def is_group_chat(conversation: Conversation) -> bool:
    return conversation.kind == Conversation.Kind.GROUP and conversation.character_id is None


def list_witnesses(conversation: Conversation, character: Character) -> list[Mind]:
    """Return the minds that hear what is said with a character in a chat, its own first."""
    return [each.mind for each in list_hearers(conversation, character)]


def list_hearers(conversation: Conversation, character: Character) -> list[Character]:
    """Return the characters whose minds those are."""
    company = list_chat_characters(conversation.pk) if is_group_chat(conversation) else []
    return [character, *(each for each in company if each != character)]


@prepared
def list_chat_characters(conversation_id: int) -> QuerySet[Character]:
    """Return the characters of a group chat."""
    company = Character.objects.filter(group_chats__conversation=conversation_id)
    return company.select_related("persona", "mind").order_by("pk")
