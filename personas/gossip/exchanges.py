"""Finding out whether a character promised to keep a player's news quiet."""

from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from memory.models import Memory
from personas.gossip.news import is_news
from personas.gossip.promises import agrees, asks_for_silence
from personas.models import Character
from turns.errors import ReplyInProgress
from turns.models import Attempt, Turn
from turns.prepared import prepared

# How far along a thread the exchanges before and after can lie, in a busy scene or group.
NEARBY_POSITIONS = 8


def find_promise(teller: Character, told: Memory) -> Memory | None:
    """Return the reply that promised, or raise `ReplyInProgress` while one still might.

    It may be in the exchange that held the news, in the next, or answer a bare request just before.
    """
    if told.player_id is None:
        return None
    reach = (told.position - NEARBY_POSITIONS, told.position + NEARBY_POSITIONS)
    own = _list_own(told.thread_id, *reach, told.player_id)
    before = [memory for memory in own if memory.position < told.position][-1:]
    after = [memory for memory in own if memory.position > told.position][:1]
    bare = [memory for memory in before if not is_news(memory.text, [teller.persona.name])]
    requests = [memory.turn_id for memory in [*bare, told, *after] if asks_for_silence(memory.text)]

    # Asked first, so that a reply which is stored in between is seen by one query or the other.
    if _find_writing([told.turn_id, *requests], timezone.now()):
        raise ReplyInProgress
    if not requests:
        return None
    replies = _get_nearby(told.thread_id, *reach).filter(
        mode=Turn.Mode.REPLY, turn__character=teller, turn__answers__in=requests
    )
    return next((reply for reply in replies if agrees(reply.text)), None)


def _get_nearby(thread_id: int, first: int, last: int) -> QuerySet[Memory]:
    memories = Memory.objects.filter(thread=thread_id, valid=True)
    return memories.filter(position__gte=first, position__lte=last)


@prepared
def _list_own(thread_id: int, first: int, last: int, player_id: int) -> QuerySet[Memory]:
    return _get_nearby(thread_id, first, last).filter(player=player_id).order_by("position")


@prepared
def _find_writing(action_ids: list[int | None], now: datetime) -> QuerySet[Attempt, int]:
    writing = Attempt.objects.filter(status=Attempt.Status.WRITING, leased_until__gte=now)
    return writing.filter(action__in=action_ids).values_list("pk", flat=True)[:1]
