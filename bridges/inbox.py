"""Store what a service delivers before it is confirmed, and keep it until it is dealt with."""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from accounts.throttling import Throttle
from bridges import chats, selectors
from bridges.interface import Edit, Event, LastHeard, Message, RoomMoved, TakenBack
from bridges.models import Chat, Incoming, Outgoing
from bridges.notices import Notice, find_language, write_notice
from bridges.wording import clean_name, describe_message
from moderation.identity import link_codes
from turns.database import in_batches, run_in_db_thread
from turns.models import Turn
from turns.prepared import prepared

CODES_OF_A_STRANGER = Throttle("bridge-knock", "5/10 minutes")


async def receive(bridge_id: UUID, event: Event) -> int | None:
    """Store an event, in any process. Return the id of the chat that now has work, if one has."""
    return await run_in_db_thread(_store, bridge_id, event)


def get_waiting() -> QuerySet[Incoming]:
    return Incoming.objects.filter(waiting=True)


def list_last_heard(bridge_id: UUID) -> list[LastHeard]:
    """Return the newest stored message of each chat that is let in and has one."""
    messages = Incoming.objects.filter(kind=Incoming.Kind.MESSAGE)
    messages = messages.exclude(message_id__startswith=chats.FORMER)
    newest = messages.filter(chat=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    admitted = selectors.get_admitted_chats().filter(bridge=bridge_id)
    found = Incoming.objects.filter(pk__in=admitted.annotate(last=Subquery(newest)).values("last"))
    # What was written while a chat was shut out must not be fetched once it is let in again.
    found = found.filter(Q(chat__decided_at=None) | Q(at__gte=F("chat__decided_at")))
    latest_first = found.select_related("chat").order_by("-pk")
    return [LastHeard(each.chat.room, each.message_id, each.at) for each in latest_first]


def find_next(chat_id: int) -> Incoming | None:
    """Return a chat's oldest waiting event, with all that a reply needs of its bridge."""
    return next(iter(_list_next(chat_id)), None)


@prepared
def _list_next(chat_id: int) -> QuerySet[Incoming]:
    related = ("adventure__world", "character__persona", "character__mind")
    waiting = get_waiting().filter(chat=chat_id).order_by("pk")
    return waiting.select_related(*(f"chat__bridge__{each}" for each in related))[:1]


def lock_waiting(incoming: Incoming) -> Incoming | None:
    """Return the event as it is now, locked, unless it has been dealt with."""
    return get_waiting().filter(pk=incoming.pk).select_for_update().first()


@transaction.atomic
def finish(
    incoming: Incoming,
    *,
    turn: Turn | None = None,
    replies: Sequence[Turn] = (),
    notice: Notice = "",
) -> None:
    """Drop an event's words and queue what answers it, once. `turn` is what it was stored as."""
    if (current := lock_waiting(incoming)) is None:
        return
    row = Incoming.objects.filter(pk=incoming.pk)
    if incoming.kind == Incoming.Kind.MESSAGE:
        row.update(waiting=False, text="", name="", turn=turn)
    else:
        row.delete()
    is_quoted = incoming.chat.is_group and not current.message_id.startswith(chats.FORMER)
    where = {
        "chat_id": current.chat_id,
        "thread_id": current.thread_id,
        "reply_to": current.message_id if is_quoted else "",
    }
    posts = [Outgoing(turn=reply, **where) for reply in replies]
    if notice:
        posts.append(Outgoing(notice=write_notice(notice, find_language(incoming.chat)), **where))
    Outgoing.objects.bulk_create(posts, ignore_conflicts=True)


def mark_heard(message: Incoming, turn: Turn) -> None:
    """Finish a message that has no answer, as most in a group don't, in one statement."""
    # An erasure may have deleted its turn meanwhile.
    kept = Subquery(Turn.objects.filter(pk=turn.pk).values("pk"))
    get_waiting().filter(pk=message.pk).update(waiting=False, text="", name="", turn=kept)


def _store(bridge_id: UUID, event: Event) -> int | None:
    match event:
        case Message():
            return _store_message(bridge_id, event)
        case Edit() | TakenBack():
            return _store_change(bridge_id, event)
        case RoomMoved():
            chats.move_chat(bridge_id, event.room_id, event.new_id)
            return None


def _store_message(bridge_id: UUID, message: Message) -> int | None:
    if message.room.is_group:
        _void_codes(message.text)
    if message.sender.is_bot:
        return None
    chat = chats.note_chat(bridge_id, message)
    if not (chat.is_admitted or _let_in_owner(chat, message.text)):
        return None
    text = describe_message(message.text, message.attachments)
    if not (text or message.is_to_bot):
        return None
    incoming = Incoming(
        chat=chat,
        message_id=chats.qualify_id(chat, message.room.id, message.id),
        person=chat.bridge.name_player(message.sender.id),
        name=clean_name(message.sender.name),
        text=text,
        is_to_bot=message.is_to_bot,
        reply_to=message.reply_to,
        thread_id=message.thread_id,
    )
    Incoming.objects.bulk_create([incoming], ignore_conflicts=True)
    return chat.pk


def _store_change(bridge_id: UUID, change: Edit | TakenBack) -> int | None:
    """A repeat is stored again, since doing either twice changes nothing."""
    if (chat := chats.find_chat(bridge_id, change.room_id)) is None:
        return None
    kind, text = Incoming.Kind.TAKEN_BACK, ""
    if isinstance(change, Edit):
        kind, text = Incoming.Kind.EDIT, describe_message(change.text, change.attachments)
        if chat.is_group:
            _void_codes(text)
        if not (text and chat.is_admitted):
            return None
    message_id = chats.qualify_id(chat, change.room_id, change.message_id)
    # A message whose sender was erased has no person.
    if (first := chat.incoming.filter(message_id=message_id).exclude(person="").first()) is None:
        return None
    chat.incoming.create(
        kind=kind, message_id=message_id, text=text, person=first.person, thread_id=first.thread_id
    )
    return chat.pk


def _void_codes(text: str) -> None:
    """A whole group has seen them, whether or not it is let in, so they can't wait their turn."""
    for batch in in_batches(link_codes.find_codes(text)):
        link_codes.get_stored(batch).delete()


def _let_in_owner(chat: Chat, text: str) -> bool:
    """Let in a private chat that knocks with a link code of the bridge's own owner."""
    codes = link_codes.find_codes(text)[:1]
    if chat.status != Chat.Status.KNOCKING or not codes or CODES_OF_A_STRANGER.spend(chat.pk):
        return False
    adventure = chat.bridge.adventure
    owners = link_codes.get_stored(codes).filter(
        player__adventure=adventure, player__user=adventure.owner_id, expires_at__gt=timezone.now()
    )
    if is_owner := owners.exists():
        Chat.objects.filter(pk=chat.pk).update(status=Chat.Status.LET_IN)
    return is_owner
