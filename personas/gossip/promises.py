"""Find the reply in which a character promised to keep a player's news quiet."""

from typing import Any

from django.utils import timezone

from memory.classifier.labels import Label, rate_post, tells_something
from memory.models import Memory
from personas.models import Character
from turns.errors import ReplyInProgress
from turns.models import Attempt, Turn

# How far along a thread the exchanges before and after can lie, in a busy scene or group.
NEARBY_POSITIONS = 8
LIKELY = 0.5


def find_promise(teller: Character, told: Memory) -> Memory | None:
    """Return the reply that promised, or raise `ReplyInProgress` while one still might.

    It may be in the exchange that held the news, in the next, or answer a bare request just before.
    """
    if told.player_id is None:
        return None
    reach = (told.position - NEARBY_POSITIONS, told.position + NEARBY_POSITIONS)
    nearby = Memory.objects.filter(thread=told.thread_id, valid=True, position__range=reach)
    spoken = nearby.filter(player=told.player_id).order_by("position")
    own = spoken.values_list("turn_id", "position", "text", named=True)
    before = [memory for memory in own if memory.position < told.position][-1:]
    after = [memory for memory in own if memory.position > told.position][:1]
    bare = [memory for memory in before if not tells_something(memory.text)]
    said: list[Any] = [*bare, told, *after]
    requests = [memory.turn_id for memory in said if asks_for_silence(memory.text)]

    # Asked first, so that a reply which is stored in between is seen by one query or the other.
    writing = Attempt.objects.filter(
        status=Attempt.Status.WRITING, leased_until__gte=timezone.now()
    )
    if writing.filter(action__in=[told.turn_id, *requests]).exists():
        raise ReplyInProgress
    if not requests:
        return None
    replies = nearby.filter(
        mode=Turn.Mode.REPLY, turn__character=teller, turn__answers__in=requests
    )
    return next((reply for reply in replies if agrees(reply.text)), None)


def asks_for_silence(text: str) -> bool:
    return rate_post(text, Label.HUSH) >= LIKELY


def agrees(reply: str) -> bool:
    """Say whether a reply to a request for silence grants it. Any refusal in it outweighs a yes."""
    return rate_post(reply, Label.PLEDGE) >= LIKELY > rate_post(reply, Label.REFUSAL)
