"""Begin, renew, finish and fail an `Attempt`: the lease under which a reply is written."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from prose.messages import gettext_noop
from turns import events, jobs, limits, log, steering
from turns.errors import ReplyInProgress
from turns.models import Attempt, Conversation, Player, Turn

LEASE = timedelta(seconds=15)
INTERRUPTED = "interrupted"


class ReplyFailed(Exception):
    """No reply was stored. The action stays, and can be retried."""

    def __init__(self, code: str, detail: str, *, is_lasting: bool = False) -> None:
        super().__init__(detail)
        self.is_lasting = is_lasting
        self.code = code


class Interrupted(ReplyFailed):
    def __init__(self) -> None:
        super().__init__(
            INTERRUPTED, gettext_noop("The reply was interrupted before it was finished.")
        )


def get_writing(conversation_id: int) -> QuerySet[Attempt]:
    return Attempt.objects.filter(conversation=conversation_id, status=Attempt.Status.WRITING)


def get_live_attempt(action: Turn) -> Attempt | None:
    writing = get_writing(action.conversation_id).filter(action=action)
    return writing.filter(leased_until__gte=timezone.now()).first()


def is_awaiting_retry(conversation: Conversation) -> bool:
    """Say whether the path ends with an action whose reply failed."""
    failed = conversation.attempts.filter(status=Attempt.Status.FAILED)
    return conversation.head_id is not None and failed.filter(action=conversation.head_id).exists()


def require_idle(conversation: Conversation, player: Player | None = None) -> None:
    """Refuse while a reply is being written to that player, or with no player to anyone."""
    for attempt in get_writing(conversation.pk) if conversation.may_be_answering else ():
        if attempt.leased_until < timezone.now():
            _record_failure(conversation, attempt, Interrupted())
        elif player is None or attempt.player_id == player.pk:
            raise ReplyInProgress


def begin(
    conversation: Conversation,
    player: Player,
    action: Turn,
    *,
    replaces: Turn | None = None,
    is_retry: bool = False,
) -> Attempt:
    limits.admit_reply(player, may_have_cap=conversation.may_have_token_cap)
    events.announce_change(conversation)
    action.conversation = conversation  # So that a retry needs no query to learn who is muted.
    attempt = Attempt.objects.create(
        conversation=conversation,
        player=player,
        action=action,
        replaces=replaces,
        leased_until=timezone.now() + LEASE,
    )
    attempt.is_first = not conversation.may_be_answering
    attempt.is_retry = is_retry
    if conversation.may_have_directions and action.mode != Turn.Mode.OOC:
        standing = steering.find_direction(conversation, player)
        action.direction = standing.text if standing else ""
    conversation.may_be_answering = True
    return attempt


def is_next(attempt: Attempt) -> bool:
    """Say whether every reply that was asked for earlier has been written."""
    earlier = get_writing(attempt.conversation_id).filter(pk__lt=attempt.pk)
    return not earlier.filter(leased_until__gte=timezone.now()).exists()


def keep_lease(attempt: Attempt) -> bool:
    """Renew the lease if it needs it. Return False when the writing should stop."""
    mine = get_writing(attempt.conversation_id).filter(pk=attempt.pk, stop_requested=False)
    now = timezone.now()
    if attempt.leased_until - now > LEASE * 2 / 3:
        return mine.exists()
    is_mine = mine.update(leased_until=now + LEASE)
    # Only now, so that a renewal that fails is tried again at the next heartbeat.
    attempt.leased_until = now + LEASE
    return bool(is_mine)


def request_stop(conversation: Conversation, player: Player | None) -> list[int]:
    """Ask the player's reply, or anyone's, to stop in whichever process. Return the attempts."""
    writing = get_writing(conversation.pk)
    if player:
        writing = writing.filter(player=player)
    writing.update(stop_requested=True)
    return list(writing.values_list("pk", flat=True))


def finish(attempt: Attempt, *, more_to_come: bool = False) -> Conversation:
    """Mark the attempt done. Return its conversation, locked so that the reply can be stored."""
    try:
        conversation = log.lock(attempt.conversation_id)
    except Conversation.DoesNotExist:
        raise Interrupted from None
    status = Attempt.Status.WRITING if more_to_come else Attempt.Status.DONE
    if not get_writing(conversation.pk).filter(pk=attempt.pk).update(status=status):
        raise Interrupted
    return conversation


@transaction.atomic
def fail(attempt: Attempt, failure: ReplyFailed) -> None:
    writing = get_writing(attempt.conversation_id).filter(pk=attempt.pk)
    if not writing.exists():
        return
    # An erasure may delete the conversation during the wait for its lock.
    with suppress(Conversation.DoesNotExist):
        conversation = log.lock(attempt.conversation_id)
        if current := writing.first():
            _record_failure(conversation, current, failure)


def fail_abandoned(conversation: Conversation | None = None) -> int:
    """Fail the replies whose writer has stopped renewing its lease, and return how many."""
    lapsed = Attempt.objects.filter(status=Attempt.Status.WRITING, leased_until__lt=timezone.now())
    found = list(lapsed.filter(conversation=conversation) if conversation else lapsed)
    for attempt in found:
        fail(attempt, Interrupted())
    return len(found)


def fail_all() -> None:
    """Fail every unfinished reply. For the start of a server that has the database to itself."""
    for attempt in Attempt.objects.filter(status=Attempt.Status.WRITING):
        fail(attempt, Interrupted())


def _record_failure(conversation: Conversation, attempt: Attempt, failure: ReplyFailed) -> None:
    attempt.status = Attempt.Status.FAILED
    attempt.failure = failure.code
    attempt.detail = str(failure)
    attempt.save(update_fields=["status", "failure", "detail"])
    if attempt.replaces and attempt.replaces.parent_id == conversation.head_id:
        log.reactivate_reply(conversation, attempt.replaces)
    # The action's jobs were left for the reply to wake.
    jobs.end_head_start(conversation.adventure_id)
    events.announce_change(conversation)
