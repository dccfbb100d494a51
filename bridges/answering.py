"""Deal with one chat's events, in order: store each as a turn, and queue whatever answers it.

An event waits until its answer is queued. After a kill it is begun again, and its request id finds
the turn, and any reply, that the first try stored.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from django.db import transaction

from accounts.throttling import Throttle
from adventures.group_chats import message_send
from adventures.models import Adventure
from adventures.play import history
from adventures.play.turn import NO_CUES, start_turn
from adventures.report_holds import HELD
from adventures.sharing.undo_permissions import Unchecked
from bridges import chats, commands, inbox, status
from bridges.interface import Post, Service, Wait
from bridges.models import Incoming, Outgoing
from memory.requests.parsing import is_command
from memory.requests.receipts import Outcome, list_receipts
from moderation.identity import link_codes
from personas.conversations import Meeting
from personas.dialogue import chat_messages
from prose.messages import gettext_noop
from turns import limits
from turns.database import run_in_db_thread, run_long_work, run_side_work
from turns.errors import OUTAGES, Refused, ReplyInProgress, TooMany
from turns.models import Turn
from turns.replies import request_ids
from turns.replies.attempts import ReplyFailed
from turns.replies.request_ids import Accepted

# A try may count against its sender's rate limit, which faster ones would use up.
PAUSE_SECONDS = 1.0
# Or whoever is over a limit could have the bot flood a chat.
LIMIT_NOTICES = Throttle("bridge-limit-notice", "1/minute")
NO_REPLY = gettext_noop("No reply could be written just now. Send /retry to try again.")
BROKEN = gettext_noop(
    "Something went wrong on the server, and that message may not have been heard."
)

logger = logging.getLogger(__name__)


async def work_through(service: Service, chat_id: int, on_finished: Callable[[], None]) -> None:
    """Return once no event of the chat is waiting. While the database is away, raise."""
    while incoming := await run_in_db_thread(inbox.find_next, chat_id):
        try:
            await _deal_with(service, incoming)
        except Refused as refusal:
            if seconds := _find_pause(incoming, refusal):
                await asyncio.sleep(seconds)
            else:
                await run_in_db_thread(_refuse, incoming, refusal)
        except OUTAGES:
            raise
        except Exception:
            # One that stayed would hold up its chat for ever.
            logger.exception("A message of chat %s could not be dealt with", chat_id)
            await run_in_db_thread(inbox.finish, incoming, notice=BROKEN)
        on_finished()


async def _deal_with(service: Service, incoming: Incoming) -> None:
    chat, command = incoming.chat, commands.read_command(incoming.text)
    if incoming.kind == Incoming.Kind.TAKEN_BACK:
        await run_in_db_thread(_take_back, incoming)
    elif not chat.is_admitted:
        await run_in_db_thread(inbox.finish, incoming)
    elif link_codes.find_codes(incoming.text):
        if chat.is_group or incoming.kind == Incoming.Kind.EDIT:
            await run_in_db_thread(link_codes.refuse_codes, text=incoming.text)
        await run_side_work(commands.link, incoming)
    elif incoming.kind == Incoming.Kind.EDIT:
        await run_in_db_thread(_edit, incoming)
    elif command is None:
        try:
            await _answer(service, incoming, partial(_submit, incoming), is_turn=True)
        except TooMany as refusal:
            if refusal.code != "daily_cap":
                raise
            await run_in_db_thread(_only_hear, incoming, refusal)
    elif command.name == "retry":
        retry = partial(commands.begin_retry, incoming, command.words)
        await _answer(service, incoming, retry, is_turn=False)
    elif command.is_erasure:
        farewell = await run_long_work(commands.erase, incoming)
        post = Post(chat.room, farewell, incoming.key.hex[:24], incoming.thread_id)
        await _send_last_words(service, post)
    else:
        await run_in_db_thread(commands.carry_out, incoming, command)


async def _answer(
    service: Service, incoming: Incoming, submit: Callable[[], Accepted], *, is_turn: bool
) -> None:
    is_unanswered = False

    def accept() -> tuple[Adventure, Accepted]:
        nonlocal is_unanswered
        if not (accepted := submit()).mine:
            # Its writer may be dead, which shows only when the lease runs out.
            raise ReplyInProgress
        is_unanswered = accepted.is_unanswered and not accepted.action.may_have_commands
        return incoming.chat.bridge.adventure, accepted

    action, live = await start_turn(accept)
    if is_unanswered:
        await run_in_db_thread(inbox.mark_heard, incoming, action)
        return
    failure = None
    if live.attempt:
        typing = asyncio.create_task(_keep_typing(service, incoming))
        try:
            await live.wait()
        except ReplyFailed as error:
            failure = error
        finally:
            typing.cancel()
    await run_in_db_thread(_queue_answer, incoming, action, failure, is_turn=is_turn)


async def _send_last_words(service: Service, post: Post) -> None:
    with suppress(Exception):
        try:
            await service.send(post)
        except Wait as wait:
            await asyncio.sleep(wait.seconds)
            await service.send(post)


def _only_hear(incoming: Incoming, refusal: Refused) -> None:
    """Store a message that can't be answered today. No box keeps it, as one does in a browser."""
    action = _submit(incoming, may_answer=False).action
    notices = [*_list_receipts(incoming, action), *_list_reasons(incoming, refusal)]
    inbox.finish(incoming, turn=action, notice=notices)


def _submit(incoming: Incoming, *, may_answer: bool = True) -> Accepted:
    chat, bridge = incoming.chat, incoming.chat.bridge
    player, request_id = chats.get_player(incoming), incoming.key.hex
    # A bare mention of the bot has no words.
    text = incoming.text or f"@{bridge.character}"
    if not chat.is_group:
        meeting = Meeting(bridge.character, player)
        return chat_messages.submit_line(
            meeting, player, text, cues=NO_CUES, request_id=request_id, may_answer=may_answer
        )
    return message_send.submit_line(
        bridge.adventure,
        chats.join_group(chat, player),
        player,
        text,
        default_to=_find_called(incoming),
        request_id=request_id,
        has_silent_readers=True,
        may_answer=may_answer,
    )


def _find_called(incoming: Incoming) -> str | None:
    """Return the slug of the character who was replied to, or else mentioned as the bot."""
    if incoming.reply_to:
        sent = incoming.chat.sent.filter(message_id=incoming.reply_to)
        if slug := sent.values_list("turn__character__persona__slug", flat=True).last():
            return slug
    return incoming.chat.bridge.character.persona.slug if incoming.is_to_bot else None


def _queue_answer(
    incoming: Incoming, action: Turn, failure: ReplyFailed | None, *, is_turn: bool
) -> None:
    notices = _list_receipts(incoming, action) if is_turn and action.may_have_commands else []
    if failure and failure.code != HELD:
        # The model's own error may name an address or an account, so only the owner reads it.
        status.note_error(incoming.chat.bridge_id, str(failure))
    # Nobody misses a reply that they didn't ask for.
    if failure and (action.character_id or not is_turn):
        notices.append(str(failure) if failure.code == HELD else NO_REPLY)
    replies = action.replies.filter(active=True, unprompted=False).order_by("pk")
    changes = inbox.get_waiting().filter(chat=incoming.chat, message_id=incoming.message_id)
    is_wanted = not (failure or changes.filter(kind=Incoming.Kind.TAKEN_BACK).exists())
    with transaction.atomic():
        # An erasure may have deleted it meanwhile.
        is_kept = is_turn and Turn.objects.filter(pk=action.pk).exists()
        inbox.finish(
            incoming,
            turn=action if is_kept else None,
            replies=list(replies) if is_wanted else [],
            notice=notices,
        )


def _list_receipts(incoming: Incoming, action: Turn) -> list[str]:
    """Say what a command did, and whenever plain words had something forgotten."""
    return [
        receipt.text_for_others if incoming.chat.is_group else receipt.text
        for receipt in list_receipts([action.pk])[action.pk]
        if receipt.outcome == Outcome.FORGOT or is_command(incoming.text)
    ]


async def _keep_typing(service: Service, incoming: Incoming) -> None:
    while True:
        with suppress(Exception):
            await service.show_typing(incoming.chat.room, incoming.thread_id)
        await asyncio.sleep(service.typing_seconds)


def _find_turn(change: Incoming) -> Turn | None:
    """Go by the request id, since loading a save replaces every turn with a copy."""
    messages = change.chat.incoming.filter(kind=Incoming.Kind.MESSAGE, message_id=change.message_id)
    if (message := messages.first()) is None:
        return None
    turns = request_ids.get_requested(message.key.hex).filter(
        player__in=chats.get_named(change), erased=False
    )
    return turns.select_related("conversation", "player").first()


def _edit(edit: Incoming) -> None:
    turn = _find_turn(edit)
    if turn and turn.active and turn.player and turn.text != edit.text:
        limits.admit_line(turn.player)
        # The service has seen to it that these are the author's own words.
        history.edit_turn(turn, edit.text, by=Unchecked())
    inbox.finish(edit)


def _take_back(change: Incoming) -> None:
    if turn := _find_turn(change):
        Outgoing.objects.filter(turn__answers=turn).delete()
        history.erase_turn(turn, Unchecked())
    inbox.finish(change)


def _find_pause(incoming: Incoming, refusal: Refused) -> float:
    """Return how long to wait before trying again, or 0 if the refusal stands."""
    if isinstance(refusal, ReplyInProgress):
        return PAUSE_SECONDS
    # In a group, all would have to wait for the one who is too fast. A guess gets no second try.
    is_patient = not (incoming.chat.is_group or link_codes.find_codes(incoming.text))
    if refusal.code == "busy" or (refusal.code == "rate_limited" and is_patient):
        return refusal.retry_after or 0
    return 0


def _refuse(incoming: Incoming, refusal: Refused) -> None:
    inbox.finish(incoming, notice=_list_reasons(incoming, refusal))


def _list_reasons(incoming: Incoming, refusal: Refused) -> list[str]:
    is_repeated = isinstance(refusal, TooMany) and LIMIT_NOTICES.spend(incoming.chat_id)
    return [] if is_repeated else [refusal.args[0]]
