"""Send one chat's waiting replies, in order, however long the service makes them wait."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from itertools import count
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from adventures.models import Report
from bridges import chats, selectors, status
from bridges.follow_ups.consent import is_welcome
from bridges.interface import Moved, Post, Revoked, Service, Undeliverable, Wait
from bridges.models import Chat, Incoming, Outgoing, Sent
from bridges.notices import find_language, write_notice
from bridges.wording import split_reply
from personas.display_scripts import DisplayScripts
from personas.executive import speech_limits
from prose.messages import gettext_noop
from prose.safe_html import strip_html
from turns import log, players
from turns.database import run_in_db_thread
from turns.errors import OUTAGES
from turns.models import Conversation, Player, Turn
from turns.prepared import prepared

SEND_TIMEOUT_SECONDS = 60
# A post that is under way when its bridge stops gets this long, so as not to be sent twice.
GRACE_SECONDS = 3
# A post that keeps failing is dropped only once it is this old and has had so many tries.
STALE_AFTER = timedelta(days=1)
LEAST_TRIES = 10
# An unprompted line that has waited this long would come out of the blue.
LATE_AFTER = timedelta(minutes=5)
HELD_REPLY = gettext_noop("A reply was held back for a moderator.")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Part:
    outgoing: Outgoing
    post: Post
    is_last: bool


async def send_waiting(service: Service, lease: UUID, chat_id: int) -> None:
    """Return once nothing waits for the chat, or the lease is another's. `Revoked` is raised."""
    failures = 0
    while part := await run_in_db_thread(_find_next_part, service, lease, chat_id):
        chat = part.outgoing.chat
        try:
            await _send_unless_cut_off(service, part)
            failures = 0
        except Wait as wait:
            await asyncio.sleep(wait.seconds)
        except Moved as move:
            await run_in_db_thread(chats.move_chat, chat.bridge_id, chat.room_id, move.new_id)
        except Revoked:
            raise
        except Exception as error:
            failures += 1
            logger.warning("A post to chat %s failed: %s", chat_id, error)
            reason = status.explain(error, service.token)
            await run_in_db_thread(status.note_error, chat.bridge_id, reason)
            is_stale = failures >= LEAST_TRIES and timezone.now() - part.outgoing.at > STALE_AFTER
            if is_stale or isinstance(error, Undeliverable):
                await run_in_db_thread(part.outgoing.delete)
                failures = 0
            else:
                await asyncio.sleep(status.find_back_off(failures))


def queue_unprompted(line: Turn) -> None:
    """Queue what a character has said of its own accord, for each chat in which it belongs."""
    conversation, admitted = line.conversation, selectors.get_admitted_chats()
    if conversation.kind == Conversation.Kind.GROUP:
        wanted = list(admitted.filter(group__chat__conversation=conversation))
    elif conversation.kind == Conversation.Kind.PRIVATE:
        of_character = admitted.filter(bridge__character=conversation.character_id or 0)
        wanted = _choose_private(line, of_character) if of_character.exists() else []
    else:
        return
    Outgoing.objects.bulk_create([Outgoing(chat=chat, turn=line) for chat in wanted])


def _choose_private(line: Turn, among: QuerySet[Chat]) -> list[Chat]:
    """Talk in the browser stays there. A line follows the player only if they have agreed to it."""
    if line.player is None:
        return []
    theirs = among.filter(person__in=selectors.list_ids(line.player))
    last = log.get_last_action(line.conversation)
    came_by = Incoming.objects.filter(turn=last.pk if last else 0).values("chat")
    if latest := list(theirs.filter(pk__in=came_by)):
        return latest
    has_page_open = speech_limits.get_attending().filter(player=line.player).exists()
    return [] if has_page_open else list(theirs.filter(may_write_first=True))


async def _send_unless_cut_off(service: Service, part: Part) -> None:
    sending = asyncio.create_task(_send(service, part))
    try:
        await asyncio.shield(sending)
    except asyncio.CancelledError:
        with suppress(Exception):
            await asyncio.wait_for(sending, GRACE_SECONDS)
        raise


async def _send(service: Service, part: Part) -> None:
    async with asyncio.timeout(SEND_TIMEOUT_SECONDS):
        message_id = await service.send(part.post)
    # To give up while the database is away would be to send it again.
    for failures in count(1):
        with suppress(*OUTAGES):
            await run_in_db_thread(_mark_sent, part, message_id)
            break
        await asyncio.sleep(status.find_back_off(failures))


def _find_next_part(service: Service, lease: UUID, chat_id: int) -> Part | None:
    """Return what to send next, and drop whatever before it is no longer to be sent."""
    while outgoing := next(iter(_list_next(lease, chat_id)), None):
        speaker, texts = _write_parts(service, outgoing)
        if left := texts[outgoing.parts_sent :]:
            post = Post(
                outgoing.chat.room,
                left[0],
                nonce=f"{outgoing.key.hex[:20]}{outgoing.parts_sent}",
                thread_id=outgoing.thread_id,
                reply_to="" if outgoing.parts_sent else outgoing.reply_to,
                speaker=speaker,
            )
            return Part(outgoing, post, is_last=not left[1:])
        outgoing.delete()
    return None


@prepared
def _list_next(lease: UUID, chat_id: int) -> QuerySet[Outgoing]:
    waiting = Outgoing.objects.filter(chat=chat_id, chat__bridge__lease=lease).order_by("pk")
    return waiting.select_related("chat__bridge", "turn__character__persona", "turn__player")[:1]


def _write_parts(service: Service, outgoing: Outgoing) -> tuple[str, list[str]]:
    """Return who speaks, and the messages. An undone or erased reply has none."""
    chat, turn = outgoing.chat, outgoing.turn
    if not chat.is_admitted or (turn and not turn.active) or _is_untimely(outgoing):
        return "", []
    if turn is None:
        return "", split_reply(outgoing.notice, service.text_limit, service.measure)
    if Report.objects.filter(turn=turn).exclude(status=Report.Status.APPROVED).exists():
        return "", [write_notice(HELD_REPLY, find_language(chat))]
    label = f"{turn.speaker}: " if chat.is_group and chat.bridge.others.exists() else ""
    parts = split_reply(
        _show(turn, chat), service.text_limit, lambda text: service.measure(label + text)
    )
    return turn.speaker, [label + part for part in parts]


def _is_untimely(outgoing: Outgoing) -> bool:
    """Say whether an outage has held up an unprompted line until it is no longer welcome."""
    chat, turn, now = outgoing.chat, outgoing.turn, timezone.now()
    if chat.is_group or not (turn and turn.unprompted and turn.player):
        return False
    return now - outgoing.at > LATE_AFTER and not is_welcome(chat, turn.player, now)


def _show(turn: Turn, chat: Chat) -> str:
    """Return a reply as its character's display scripts have it, which may hide some of it."""
    reader = turn.player
    if reader is None and not chat.is_group:  # A greeting names no player.
        reader = players.get_named(chat.bridge.adventure_id, chat.person).first()
    rewritten = DisplayScripts(reader or Player()).rewrite(turn)
    text = turn.text if rewritten is None else strip_html(rewritten)
    return turn.text if text is None else text


@transaction.atomic
def _mark_sent(part: Part, message_id: str) -> None:
    outgoing = part.outgoing
    row = Outgoing.objects.filter(pk=outgoing.pk)
    is_kept = row.delete()[0] if part.is_last else row.update(parts_sent=outgoing.parts_sent + 1)
    if is_kept and outgoing.turn_id:
        Sent.objects.create(
            chat_id=outgoing.chat_id, message_id=message_id, turn_id=outgoing.turn_id
        )
