"""Request ids, which make sending an action twice harmless."""

import hashlib
import json
from dataclasses import dataclass

from django.db.models import QuerySet

from turns.errors import Conflict
from turns.models import Attempt, Conversation, Player, Turn
from turns.prepared import prepared
from turns.replies import attempts


@dataclass(frozen=True)
class Accepted:
    """An action that is safely stored, and the attempt that answers it, if one is needed."""

    action: Turn
    attempt: Attempt | None = None
    # False when another request is already writing the reply.
    mine: bool = True
    # It has only just been stored, and nobody will answer it.
    is_unanswered: bool = False


def mark_request(action: Turn, request_id: str | None, body: object) -> None:
    """Note on an unsaved action which request it came from."""
    if request_id:
        action.request_key = _digest(request_id)
        action.request_digest = _digest(body)


def accept_repeat(conversation: Conversation, player: Player, action: Turn) -> Accepted | None:
    """If the action's request came before, pick up where that one got to."""
    earlier = find_earlier(conversation, player, action)
    if earlier is None:
        return None
    if earlier.request_digest != action.request_digest:
        raise Conflict("This request_id was already used for a different action.")
    if writing := attempts.get_live_attempt(earlier):
        return Accepted(earlier, writing, mine=False)
    if earlier.replies.filter(unprompted=False).exists():
        return Accepted(earlier)
    if not earlier.active:
        raise Conflict("The action with this request_id was undone.")
    attempts.require_idle(conversation, player)
    return Accepted(earlier, attempts.begin(conversation, player, earlier, is_retry=True))


def find_earlier(conversation: Conversation, player: Player, action: Turn) -> Turn | None:
    """Return the turn that was stored under the action's request id."""
    key = action.request_key
    return next(iter(_list_sent(conversation.pk, player.pk, key)), None) if key else None


@prepared
def _list_sent(conversation_id: int, player_id: int, key: str) -> QuerySet[Turn]:
    # The comparison with "" lets the database use the partial index.
    sent = Turn.objects.filter(conversation=conversation_id, player=player_id, request_key__gt="")
    return sent.select_related("character__persona", "character__mind").filter(request_key=key)


def get_requested(request_id: str) -> QuerySet[Turn]:
    """Return the turns that were stored under a request id, and their copies in forks."""
    return Turn.objects.filter(request_key__gt="", request_key=_digest(request_id))


def get_answer(action: Turn) -> list[Turn]:
    """Return the turns that answer an action: those on the path, or else the latest."""
    replies = list(
        action.replies.filter(spare=False, unprompted=False)
        .select_related("character__persona")
        .order_by("pk")
    )
    return [reply for reply in replies if reply.active] or replies[-1:]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
