"""Request ids, which make sending an action twice harmless."""

import hashlib
import json
from dataclasses import dataclass

from turns.errors import Conflict
from turns.models import Attempt, Conversation, Player, Turn
from turns.replies import attempts


@dataclass(frozen=True)
class Accepted:
    """An action that is safely stored, and the attempt that answers it, if one is needed."""

    action: Turn
    attempt: Attempt | None = None
    # False when another request is already writing the reply.
    mine: bool = True


def mark_request(action: Turn, request_id: str | None, body: object) -> None:
    """Note on an unsaved action which request it came from."""
    if request_id:
        action.request_key = _digest(request_id)
        action.request_digest = _digest(body)


def accept_repeat(conversation: Conversation, player: Player, action: Turn) -> Accepted | None:
    """If the action's request came before, pick up where that one got to."""
    if not action.request_key:
        return None
    # The comparison with "" lets the database use the partial index.
    sent = Turn.objects.filter(conversation=conversation, player=player, request_key__gt="")
    sent = sent.select_related("character__persona", "character__mind")
    earlier = next(iter(sent.filter(request_key=action.request_key)), None)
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
