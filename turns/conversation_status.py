"""A conversation's state for a page: the reply in progress, alternatives, last failure."""

from typing import Any

from turns import log, steering
from turns.models import Attempt, Conversation, Player
from turns.players import get_audiences
from turns.replies import attempts, runner


def describe_conversation(conversation: Conversation, player: Player) -> dict[str, Any]:
    # Not left to the sweep, which stops with the workers or with Redis.
    if attempts.fail_abandoned(conversation):
        conversation.refresh_from_db()
    audiences = get_audiences(player)
    writing = attempts.get_writing(conversation.pk).filter(action__audience__in=audiences).first()
    direction = steering.find_direction(conversation, player)
    return {
        "id": conversation.pk,
        "head_id": conversation.head_id,
        "muted": conversation.muted_slugs,
        "alternatives": _describe_alternatives(conversation),
        "writing": writing and {"reply_id": writing.pk, "text": runner.get_text_so_far(writing.pk)},
        "awaiting": bool(writing)
        and attempts.get_writing(conversation.pk).filter(player=player).exists(),
        "direction": direction and direction._asdict(),
        "failure": _describe_failure(conversation, player),
    }


def _describe_alternatives(conversation: Conversation) -> dict[str, Any] | None:
    reply = log.get_last_reply(conversation)
    if not reply or not (ids := list(log.get_alternatives(reply).values_list("pk", flat=True))):
        return None
    # An erased reply is no page. From where it stood, the others are earlier pages.
    return {"ids": ids, "index": ids.index(reply.pk) if reply.pk in ids else len(ids)}


def _describe_failure(conversation: Conversation, player: Player) -> dict[str, str] | None:
    """Describe the player's last attempt if it failed, and the path has not moved on since."""
    last = conversation.attempts.filter(player=player).order_by("pk").last()
    if last is None or last.status != Attempt.Status.FAILED:
        return None
    standing = log.get_last_reply(conversation) or conversation.head
    if standing is None or standing.pk not in (last.action_id, last.replaces_id):
        return None
    return {"code": last.failure, "detail": last.detail}
