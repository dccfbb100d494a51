"""Running the task that writes a reply. It outlives the request, and the tab, that asked for it."""

import asyncio
import contextvars
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any

from django.db import DatabaseError

from inference.budget import PromptTooLong
from inference.interface import ModelError
from metrics.series import TURN_SECONDS
from prose.messages import gettext_noop
from turns import events
from turns.database import run_in_db_thread
from turns.errors import NO_DATABASE, NO_DATABASE_DETAIL, OUTAGES, is_vanished_row
from turns.models import Attempt, Turn
from turns.replies import attempts
from turns.replies.attempts import Interrupted, ReplyFailed
from turns.replies.live import Answer, LiveReply
from turns.replies.request_ids import Accepted, get_answer

HEARTBEAT_SECONDS = 1.0
POLL_SECONDS = 0.05

logger = logging.getLogger(__name__)

# Writes and stores the answer to an attempt's action, showing it as it comes.
Writer = Callable[[Attempt, LiveReply], Awaitable[Answer]]

_writing: dict[int, tuple[LiveReply, asyncio.AbstractEventLoop]] = {}
# The event loop keeps only weak references to its tasks.
_tasks: set[asyncio.Task[None]] = set()


def start_reply(accepted: Accepted, writer: Writer) -> LiveReply:
    """Start the reply to an action. A repeated request gets the reply that it already has."""
    live = LiveReply(accepted.attempt)
    if accepted.attempt and accepted.mine:
        _writing[accepted.attempt.pk] = live, asyncio.get_running_loop()
        _spawn(_write(accepted.attempt, live, writer))
        _spawn(_relay(accepted.attempt, live))
    elif accepted.is_unanswered:
        live.end(Interrupted())
    else:
        _spawn(_watch(accepted.action, live))
    return live


def get_text_so_far(attempt_id: int) -> str:
    live, _ = _writing.get(attempt_id, (None, None))
    return live.text if live else events.read_draft(attempt_id)


def stop_now(attempt_id: int) -> None:
    """Stop a reply of this process at once. Another process finds out at its next heartbeat."""
    if writing := _writing.get(attempt_id):
        live, loop = writing
        loop.call_soon_threadsafe(live.stopped.set)


def _spawn(work: Coroutine[Any, Any, None]) -> None:
    # A context of its own, because the request's holds executors that end with the request.
    task = asyncio.create_task(work, context=contextvars.Context())
    _tasks.add(task)
    task.add_done_callback(_reap)


def _reap(task: asyncio.Task[None]) -> None:
    """Report a crash now. The event loop would wait until the task is garbage."""
    _tasks.discard(task)
    if not task.cancelled() and (error := task.exception()):
        crash = {"message": "Task exception was never retrieved", "exception": error}
        task.get_loop().call_exception_handler(crash)


async def _write(attempt: Attempt, live: LiveReply, writer: Writer) -> None:
    began = time.monotonic()
    heartbeat = asyncio.create_task(_keep_lease(attempt, live))
    outcome: Answer | ReplyFailed = Interrupted()
    try:
        # Polled, because the writer that this one waits for may be in another process.
        while not (attempt.is_first or live.stopped.is_set()):
            if await run_in_db_thread(attempts.is_next, attempt):
                break
            await asyncio.sleep(POLL_SECONDS)
        outcome = await writer(attempt, live)
        live.show(outcome.turns[-1].text)
    except Exception as error:
        outcome = failure = _explain(error)
        live.show("")
        await _record_failure(attempt, live, failure)
    finally:
        heartbeat.cancel()
        del _writing[attempt.pk]
        ending = outcome.code if isinstance(outcome, ReplyFailed) else "done"
        TURN_SECONDS.observe(time.monotonic() - began, ending)
        live.end(outcome)


async def _record_failure(attempt: Attempt, live: LiveReply, failure: ReplyFailed) -> None:
    """Free the conversation as soon as the database allows, or else leave that to the lease."""
    for _ in range(int(attempts.LEASE.total_seconds() / HEARTBEAT_SECONDS)):
        try:
            await run_in_db_thread(attempts.fail, attempt, failure)
            return
        except DatabaseError:
            live.end(failure)
            await asyncio.sleep(HEARTBEAT_SECONDS)


def _explain(error: Exception) -> ReplyFailed:
    match error:
        case ReplyFailed():
            return error
        case ModelError():
            # The host may not be the one playing, and a game shows only a fallback line.
            logger.warning("A reply's model failed: %s", error)
            return ReplyFailed(error.failure, str(error), is_lasting=error.is_lasting)
        case PromptTooLong():
            return ReplyFailed(error.code, str(error))
        case _ if is_vanished_row(error):
            # Such as its player, who was erased.
            logger.warning("A reply lost a row to a deletion", exc_info=error)
            return Interrupted()
    logger.error("A reply failed", exc_info=error)
    if isinstance(error, OUTAGES):
        return ReplyFailed(NO_DATABASE, NO_DATABASE_DETAIL)
    return ReplyFailed(
        "server_error", gettext_noop("Something went wrong on the server. Its log says more.")
    )


async def _keep_lease(attempt: Attempt, live: LiveReply) -> None:
    while not live.stopped.is_set():
        await asyncio.sleep(HEARTBEAT_SECONDS)
        try:
            if not await run_in_db_thread(attempts.keep_lease, attempt):
                live.stopped.set()
        except DatabaseError:
            logger.warning("A reply's lease could not be renewed", exc_info=True)


async def _relay(attempt: Attempt, live: LiveReply) -> None:
    """Pass the reply on to the sockets of those who may read it."""
    conversation = attempt.conversation

    def publish(event: dict[str, Any]) -> None:
        event |= {"conversation": conversation.pk, "reply_id": attempt.pk}
        events.publish(conversation.adventure_id, attempt.action.audience, event)

    async for event in live.follow():
        events.share_draft(attempt.pk, live.text)
        publish(event)
    events.share_draft(attempt.pk, "")
    try:
        answer = await live.wait()
    except ReplyFailed as failure:
        publish({"type": "error", "code": failure.code, "detail": str(failure)})
    else:
        publish({"type": "done", "turn_id": answer.turns[-1].pk, "warnings": list(answer.warnings)})
    changed = {"type": "changed", "conversation": conversation.pk}
    events.publish(conversation.adventure_id, conversation.audience, changed)


async def _watch(action: Turn, live: LiveReply) -> None:
    """Wait for a reply that another request, perhaps in another process, is writing."""
    outcome: Answer | ReplyFailed = Interrupted()
    try:
        while (read := await run_in_db_thread(_read_outcome, action)) is None:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        outcome = read
        if isinstance(outcome, Answer):
            live.speaker = outcome.turns[-1].speaker
            live.show(outcome.turns[-1].text)
    finally:
        live.end(outcome)


def _read_outcome(action: Turn) -> Answer | ReplyFailed | None:
    if attempts.get_live_attempt(action):
        return None
    if turns := get_answer(action):
        return Answer(turns)
    last = action.attempts.order_by("pk").last()
    return ReplyFailed(last.failure, last.detail) if last and last.failure else Interrupted()
