"""Undo, redo, retry, edit, erase and stop, in any conversation.

All but stop are refused while a reply is being written. Permissions (`by`) are checked under the
conversation's lock, since another player may act at any moment. Leaving `by` out is deprecated.
"""

import warnings

from django.shortcuts import get_object_or_404

from adventures import lifecycle
from adventures.sharing.undo_permissions import (
    Permissions,
    Unchecked,
    find_undone_action,
)
from adventures.state.services import keep_supported_changes
from memory import bank
from prose.messages import gettext_noop
from turns import log
from turns.database import atomic_with_retry
from turns.errors import Conflict, Forbidden, Invalid
from turns.models import Conversation, Player, Turn
from turns.player_text import require_text
from turns.replies import attempts, runner
from turns.replies.request_ids import Accepted

NOT_YOURS = gettext_noop("You can change only your own action, while it is the newest.")


@atomic_with_retry
def undo(conversation: Conversation, by: Permissions | None = None) -> Conversation:
    by = _require_permissions(by)
    conversation = _lock_idle(conversation)
    if (action := log.get_last_action(conversation)) and not by.may_undo(action):
        raise Forbidden(NOT_YOURS)
    log.undo(conversation)
    return conversation


@atomic_with_retry
def redo(conversation: Conversation, by: Permissions | None = None) -> Conversation:
    by = _require_permissions(by)
    conversation = _lock_idle(conversation)
    if (action := find_undone_action(conversation)) and not by.may_undo(action):
        raise Forbidden(NOT_YOURS)
    log.redo(conversation)
    return conversation


@atomic_with_retry
def retry(
    conversation: Conversation, by: Permissions | None = None, *, instruction: str = ""
) -> Accepted:
    """Answer the last action again: at once with a spare candidate, or else by a new attempt.

    An `instruction` always gets a new attempt, and reaches no other.
    """
    by = _require_permissions(by)
    conversation = _lock_idle(conversation)
    action = log.get_retryable_action(conversation)
    if action is None or action.player is None:
        raise Conflict(gettext_noop("There is nothing to retry."))
    if not by.may_retry(action):
        raise Forbidden(NOT_YOURS)
    action.instruction = instruction.strip()
    if reply := log.get_last_reply(conversation):
        log.deactivate_reply(conversation, reply)
        spare = log.get_alternatives(reply).filter(spare=True).first()
        if spare and not action.instruction:
            log.reactivate_reply(conversation, spare)
            return Accepted(action)
    attempt = attempts.begin(conversation, action.player, action, replaces=reply, is_retry=True)
    return Accepted(action, attempt)


@atomic_with_retry
def choose(conversation: Conversation, turn_id: int, by: Permissions | None = None) -> Conversation:
    """Page to another of the last reply's alternatives."""
    by = _require_permissions(by)
    conversation = _lock_idle(conversation)
    reply = log.get_last_reply(conversation)
    chosen = reply and log.get_alternatives(reply).filter(pk=turn_id).first()
    if not reply or not chosen:
        raise Invalid("turn_id", gettext_noop("That turn isn't an alternative to the last reply."))
    if not by.may_retry(reply.answers or reply):
        raise Forbidden(NOT_YOURS)
    if chosen != reply:
        log.deactivate_reply(conversation, reply)
        log.reactivate_reply(conversation, chosen)
    return conversation


@atomic_with_retry
def edit_turn(
    turn: Turn, text: str, *, revision: int | None = None, by: Permissions | None = None
) -> Turn:
    """Reword a turn. Given the `revision` that was read, never overwrite someone else's edit."""
    text = require_text("text", text)
    by = _require_permissions(by)
    conversation = _lock_idle(turn.conversation)
    turn = get_object_or_404(log.get_path(conversation), pk=turn.pk, erased=False)
    _require_rewordable(conversation, turn, by)
    if revision not in (None, turn.revision):
        raise Conflict(gettext_noop("This turn was edited elsewhere since you opened it."))
    if text != turn.text:
        if turn.mode == Turn.Mode.REPLY:
            keep_supported_changes(turn, text)
        _reword(conversation, turn, text)
    return turn


@atomic_with_retry
def erase_turn(turn: Turn, by: Permissions | None = None) -> None:
    by = _require_permissions(by)
    conversation = _lock_idle(turn.conversation)
    _require_rewordable(conversation, turn, by)
    _reword(conversation, turn, "")


def stop(conversation: Conversation, player: Player) -> None:
    """End the reply to the player, or a private chat's only one. Whole sentences are kept."""
    is_private = conversation.kind == Conversation.Kind.PRIVATE
    for attempt_id in attempts.request_stop(conversation, None if is_private else player):
        runner.stop_now(attempt_id)


def _reword(conversation: Conversation, turn: Turn, text: str) -> None:
    if turn.mode == Turn.Mode.OPENING and conversation.kind == Conversation.Kind.STORY:
        lifecycle.follow_premise(conversation.adventure, turn, text)
    bank.reword_turn(conversation, turn, text)


def _require_permissions(by: Permissions | None) -> Permissions:
    if by is None:
        message = "Pass `by`. To check no permissions, pass `Unchecked()`."
        # Past this function, its caller, and the two wrappers of `atomic_with_retry`.
        warnings.warn(message, DeprecationWarning, stacklevel=5)
    return by or Unchecked()


def _lock_idle(conversation: Conversation) -> Conversation:
    conversation = log.lock(conversation.pk)
    attempts.require_idle(conversation)
    return conversation


def _require_rewordable(conversation: Conversation, turn: Turn, by: Permissions) -> None:
    if not by.may_reword(turn, log.get_last_action(conversation)):
        raise Forbidden(NOT_YOURS)
