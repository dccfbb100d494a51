"""Create, look up and leave group chats. Only its members can look one up."""

from collections.abc import Iterable, Sequence
from uuid import uuid4

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.shortcuts import get_object_or_404

from adventures.models import Adventure
from adventures.sharing.membership import get_members
from personas.models import Character, GroupChat
from turns import events
from turns.errors import Conflict, Invalid
from turns.models import Conversation, Group, Player
from turns.models.players import NAME_LENGTH

PLAYERS_LIMIT = 50
CHARACTERS_LIMIT = 12
# Each is an audience that its members' sockets and private chats have to follow.
GROUPS_PER_PLAYER = 50


def get_chats(player: Player) -> QuerySet[GroupChat]:
    members = Prefetch("group__members", Player.objects.order_by("pk"))
    characters = Prefetch("characters", Character.objects.select_related("persona").order_by("pk"))
    chats = GroupChat.objects.filter(group__members=player).select_related("group")
    return chats.prefetch_related(members, characters).order_by("pk")


def get_chat(player: Player, external_id: str) -> GroupChat:
    chats = GroupChat.objects.filter(group__members=player).select_related("group")
    return get_object_or_404(chats, group__external_id=external_id)


def find_members(adventure: Adventure, ids: Sequence[int]) -> list[Player]:
    """Return those of the people who share the adventure that have these ids."""
    members = {each.pk: each for each in get_members(adventure)}
    if unknown := [each for each in ids if each not in members]:
        raise Invalid("members", f"This adventure has no member {unknown[0]}.")
    return [members[each] for each in ids]


@transaction.atomic
def make_chat(
    adventure: Adventure,
    maker: Player,
    others: Sequence[Player],
    slugs: Sequence[str],
    name: str,
    external_id: str = "",
) -> GroupChat:
    """Create an empty group chat. With no name, it is named after its characters."""
    cast = {each.persona.slug: each for each in adventure.cast}
    if unknown := [slug for slug in slugs if slug not in cast]:
        raise Invalid("npcs", f"This adventure has no character {unknown[0]}.")
    members = list(dict.fromkeys([maker, *others]))
    for member in members:
        if GroupChat.objects.filter(group__members=member).count() >= GROUPS_PER_PLAYER:
            raise Conflict(f"{member} is in {GROUPS_PER_PLAYER} group chats, and must leave one.")
    characters = [cast[slug] for slug in dict.fromkeys(slugs)]

    group = Group.objects.create(adventure=adventure, external_id=external_id or uuid4().hex)
    group.members.set(members)
    conversation = Conversation.objects.create(
        adventure=adventure, kind=Conversation.Kind.GROUP, audience=group.audience
    )
    name = " ".join(name.split()) or name_after(characters)
    chat = GroupChat.objects.create(
        group=group, conversation=conversation, name=name, named_by=maker
    )
    chat.characters.set(characters)
    _announce(members)
    return chat


def name_after(characters: Iterable[Character]) -> str:
    return ", ".join(map(str, characters))[:NAME_LENGTH]


@transaction.atomic
def leave_chat(chat: GroupChat, player: Player) -> None:
    """The player's lines stay for the others."""
    _announce(list(chat.group.members.all()))
    chat.group.members.remove(player)


def _announce(members: Sequence[Player]) -> None:
    def publish() -> None:
        for member in members:
            events.publish(member.adventure_id, member.audience, {"type": "groups"})

    for member in members:
        events.recheck_player(member)
    transaction.on_commit(publish, robust=True)
