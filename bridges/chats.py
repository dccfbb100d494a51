"""Keep track of a bridge's chats, and find the player and the group chat that each stands for."""

from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import Exists, Q, QuerySet, Value
from django.db.models.functions import Concat, Left

from adventures.group_chats import membership
from bridges.interface import Message
from bridges.models import ID_LENGTH, Bridge, Chat, Incoming, Outgoing, Sent
from bridges.wording import clean_name
from personas.conversations import get_conversation
from personas.models import Character, GroupChat
from turns import players
from turns.models import Conversation, Player
from turns.prepared import prepared

# Anyone can knock, so beyond these the oldest knocks are dropped.
MOST_KNOCKS = 100
# Goes before the id of a message from before its group moved or the bot changed: ids start again.
FORMER = "former:"

_list_named = prepared(players.get_named)


def find_chat(bridge_id: UUID, room_id: str) -> Chat | None:
    return next(iter(_list_chats(bridge_id, room_id)), None)


@prepared
def _list_chats(bridge_id: UUID, room_id: str) -> QuerySet[Chat]:
    rooms = Q(room_id=room_id) | Q(former_room_id=room_id)
    return Chat.objects.filter(rooms, bridge=bridge_id).select_related("bridge").order_by("pk")


def qualify_id(chat: Chat, room_id: str, message_id: str) -> str:
    """Return the id under which the chat keeps a message of that room."""
    return message_id if room_id == chat.room_id else (FORMER + message_id)[:ID_LENGTH]


def note_chat(bridge_id: UUID, message: Message) -> Chat:
    """Return a message's chat, with its title up to date. A new one is knocking."""
    room = message.room
    title = clean_name(room.title or ("" if room.is_group else message.sender.name))
    if chat := find_chat(bridge_id, room.id):
        if title and title != chat.title and chat.status != Chat.Status.BLOCKED:
            chat.title = title
            Chat.objects.filter(pk=chat.pk).update(title=title)
        return chat
    bridge = Bridge.objects.get(pk=bridge_id)
    unheard = bridge.chats.filter(status=Chat.Status.KNOCKING, incoming=None).order_by("-pk")
    if not bridge.open:
        surplus = list(unheard.values_list("pk", flat=True)[MOST_KNOCKS - 1 :])
        Chat.objects.filter(pk__in=surplus).delete()
    person = "" if room.is_group else bridge.name_player(message.sender.id)
    details = {"is_group": room.is_group, "title": title, "person": person}
    return bridge.chats.get_or_create(room_id=room.id, defaults=details)[0]


@transaction.atomic
def move_chat(bridge_id: UUID, room_id: str, new_id: str) -> None:
    """Give a group its new id. It keeps its memories, and stays let in or blocked."""
    chats = Chat.objects.filter(bridge=bridge_id).select_for_update()
    if room_id == new_id or (chat := chats.filter(room_id=room_id).first()) is None:
        return
    _retire_ids(Q(chat=chat))
    # A message under the new id may have come before the news of it.
    if early := chats.filter(room_id=new_id).first():
        for rows in (early.incoming, early.outgoing, early.sent):
            rows.update(chat=chat)
        if chat.status == Chat.Status.KNOCKING:
            chat.status = early.status
        chat.group_id = chat.group_id or early.group_id
        early.delete()
    chat.room_id, chat.former_room_id = new_id, room_id
    chat.save(update_fields=["room_id", "former_room_id", "status", "group"])


def forget_ids(bridge_id: UUID) -> None:
    """Make way for another bot, whose messages would be taken for repeats of the last one's."""
    here = Q(chat__bridge=bridge_id)
    Incoming.objects.filter(here, waiting=False).delete()
    _retire_ids(here)


def _retire_ids(where: Q) -> None:
    Incoming.objects.filter(where).update(
        message_id=Left(Concat(Value(FORMER), "message_id"), ID_LENGTH)
    )
    Outgoing.objects.filter(where).update(reply_to="")
    Sent.objects.filter(where).delete()


def get_named(incoming: Incoming) -> QuerySet[Player]:
    """Return the sender's player, if they have one yet."""
    return players.get_named(incoming.chat.bridge.adventure_id, incoming.person)


def get_player(incoming: Incoming) -> Player:
    """Return the sender's player. A new one gets the name that they have on the service."""
    player = (
        next(iter(_list_named(incoming.chat.bridge.adventure_id, incoming.person)), None)
        or Player.objects.get_or_create(
            adventure_id=incoming.chat.bridge.adventure_id,
            external_id=incoming.person,
            defaults={"name": incoming.name},
        )[0]
    )
    player.called = incoming.person
    return player


def join_group(chat: Chat, player: Player) -> GroupChat:
    """Return a group's chat in Hearsay, with this player and the bridge's characters in it."""
    bridge = chat.bridge
    for ready in _list_ready(chat.group_id or 0, player.pk, bridge.pk, bridge.character_id):
        return ready
    found = GroupChat.objects.filter(group=chat.group_id or 0).select_related("group")
    group_chat = found.first() or _make_group_chat(chat, player)
    if not group_chat.group.members.contains(player):
        players.get_group(bridge.adventure_id, group_chat.group.external_id, player)
    wanted = {bridge.character_id, *bridge.others.values_list("pk", flat=True)}
    if wanted != set(group_chat.characters.values_list("pk", flat=True)):
        group_chat.characters.set(wanted)
    return group_chat


@prepared
def _list_ready(
    group_id: int, player_id: int, bridge_id: UUID, character_id: int
) -> QuerySet[GroupChat]:
    """Return the group's chat if nobody has to join or leave it, as for nearly every message."""
    others = Bridge.others.through.objects.filter(bridge=bridge_id).values("character")
    wanted = Character.objects.filter(Q(pk=character_id) | Q(pk__in=others)).values("pk")
    seats = GroupChat.characters.through.objects.filter(groupchat__group=group_id)
    return GroupChat.objects.select_related("group").filter(
        ~Exists(wanted.exclude(pk__in=seats.values("character"))),
        ~Exists(seats.exclude(character__in=wanted)),
        group=group_id,
        group__members=player_id,
    )


def find_conversation(chat: Chat, player: Player) -> Conversation:
    if chat.is_group:
        return join_group(chat, player).conversation
    return get_conversation(chat.bridge.character, player)


@transaction.atomic
def _make_group_chat(chat: Chat, player: Player) -> GroupChat:
    row = Chat.objects.filter(pk=chat.pk)
    if group_id := row.select_for_update().get().group_id:
        return GroupChat.objects.get(group=group_id)
    # Always the same, because one load may remove the group, and a later one bring it back.
    external_id = uuid5(chat.bridge_id, str(chat.pk)).hex
    adventure, slugs = chat.bridge.adventure, [chat.bridge.character.persona.slug]
    known = GroupChat.objects.filter(group__adventure=adventure, group__external_id=external_id)
    group_chat = known.first() or membership.make_chat(
        adventure, player, [], slugs, chat.title, external_id
    )
    chat.group = group_chat.group
    row.update(group=chat.group)
    return group_chat
