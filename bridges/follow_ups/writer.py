"""Find the chats in which a follow-up is due, and write each exactly once.

The line and the chat's `wrote_first_at` are stored in one transaction, so a kill leaves both or
neither. Being `unprompted`, the line is then sent as any other is.
"""

import logging
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from adventures.play.speaker_context import set_stage
from bridges.follow_ups.choice import Due, Plan, QuietHours, choose_due, may_write
from bridges.models import Chat
from bridges.selectors import get_admitted_chats, get_private_chats
from inference.budget import PromptTooLong
from inference.interface import ModelError
from inference.prompts import Item
from memory.models import ClaimKind, Note
from memory.notebooks.selectors import keep_current
from personas.dialogue import reply_writer
from personas.dialogue.reply_inputs import Occasion, ReplyOptions
from personas.executive import speech_limits
from personas.executive.remark_writer import LINE_TOKENS
from personas.executive.tick_choice import Initiative
from personas.muting import is_muted
from prose.durations import describe_day
from prose.quoting import quote, quote_name
from turns import log, players
from turns.database import atomic_with_retry, run_in_db_thread
from turns.models import Conversation, Player, Turn
from turns.replies import attempts
from turns.replies.live import LiveReply
from turns.time_zones import get_zone

CUES = ReplyOptions(
    max_tokens=LINE_TOKENS, timeout_seconds=speech_limits.LINE_LEASE.total_seconds()
)

# The latest so many of a player's claims are looked at.
MOST_CLAIMS = 200

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FollowUp:
    """A line that is due, and what it was chosen from."""

    chat: Chat
    occasion: Occasion
    notes: list[Note]


async def write_follow_ups(bridge_id: UUID) -> list[Turn]:
    """Write what is due on one bridge. Where nobody has agreed to it, that is one query."""
    written = []
    for chat_id in await run_in_db_thread(_list_willing, bridge_id):
        try:
            if turn := await _follow_up(chat_id):
                written.append(turn)
        except (ModelError, PromptTooLong) as error:
            logger.warning("A follow-up will be tried again later: %s", error)
        except Exception:
            logger.exception("A follow-up failed")
    return written


def _get_willing() -> QuerySet[Chat]:
    willing = get_admitted_chats().filter(
        may_write_first=True, is_group=False, bridge__enabled=True
    )
    return willing.exclude(bridge__adventure__initiative=Initiative.OFF)


def _list_willing(bridge_id: UUID) -> list[int]:
    return list(_get_willing().filter(bridge=bridge_id).values_list("pk", flat=True))


async def _follow_up(chat_id: int) -> Turn | None:
    if (due := await run_in_db_thread(find_follow_up, chat_id, timezone.now())) is None:
        return None
    bridge = due.chat.bridge
    stage = partial(set_stage, bridge.adventure, bridge.character)
    line = await reply_writer.write_line(stage, due.occasion, CUES, LiveReply(None))
    return await run_in_db_thread(lambda: _store(due, line, line.find_echoes()))


def find_follow_up(chat_id: int, now: datetime) -> FollowUp | None:
    related = ("bridge__adventure__world", "bridge__character__persona", "bridge__character__mind")
    if (chat := _get_willing().select_related(*related).filter(pk=chat_id).first()) is None:
        return None
    adventure, character = chat.bridge.adventure, chat.bridge.character
    player = players.get_named(adventure.pk, chat.person).first()
    # Unlinking leaves the chat with a new player, whose night could be at any hour.
    if player is None or not player.time_zone:
        return None
    conversation = Conversation.objects.filter(
        character=character, audience=player.audience
    ).first()
    if conversation is None:
        return None
    # Not only the active path: to undo a line is to have been there.
    spoken = conversation.turns.filter(mode__in=Turn.ACTION_MODES).order_by("-pk")
    heard_at = spoken.values_list("at", flat=True).first()
    now, wrote_at = now.astimezone(get_zone(player.time_zone)), chat.wrote_first_at
    quiet = QuietHours(chat.quiet_from, chat.quiet_until)
    if heard_at is None or not may_write(now, quiet, heard_at=heard_at, wrote_at=wrote_at):
        return None
    latest = _get_claims(conversation, player).select_related("memory").order_by("-pk")
    notes = {note.pk: note for note in latest[:MOST_CLAIMS]}
    due = choose_due(list(map(_read_plan, notes.values())), now, wrote_at=wrote_at)
    if (
        not due
        or is_muted(conversation, character)
        or not speech_limits.has_calls_left(adventure.pk, adventure.unprompted_calls_per_hour)
        or _is_busy(conversation)
    ):
        return None
    chosen = [notes[each.plan.note_id] for each in due]
    occasion = Occasion(
        conversation,
        player,
        player.audience,
        direction=_direct(player, due, notes, now),
        subject=" ".join(note.text for note in chosen),
        purpose=speech_limits.PURPOSE,
    )
    return FollowUp(chat, occasion, chosen)


def _get_claims(conversation: Conversation, player: Player) -> QuerySet[Note]:
    """Return what the player said in this chat that still counts, and that nothing has settled."""
    current = keep_current(Note.objects.filter(thread__conversation=conversation))
    own = current.filter(memory__player=player, memory__mode=Turn.Mode.SAY, memory__valid=True)
    return own.exclude(kind__in=("", ClaimKind.QUESTION))


def _read_plan(note: Note) -> Plan:
    is_promise = note.kind == ClaimKind.PROMISE
    # "Tomorrow's the big day. I have my interview."
    wordings = (note.words, note.text, note.memory.text if is_promise else "")
    return Plan(note.pk, note.memory.at, is_promise, wordings)


def _is_busy(conversation: Conversation) -> bool:
    writing = attempts.get_writing(conversation.pk)
    return writing.exists() or attempts.is_awaiting_retry(conversation)


def _direct(player: Player, due: list[Due], notes: dict[int, Note], now: datetime) -> Item:
    told = []
    for plan, last_day in due:
        said = describe_day(plan.said_at.astimezone(now.tzinfo).date(), now.date())
        when = "It may not have happened yet"
        if last_day:
            when = f"Its time came {describe_day(last_day, now.date())}"
        told.append(f"Said {said}: “{quote(notes[plan.note_id].text)}” {when}.")
    name = quote_name(player)
    text = (
        f"[{name} is away, and you are writing to them first, of your own accord. {' '.join(told)} "
        f"Ask how it went, in one short message, and make up nothing. If {name} has since told "
        "you, or called it off, ask only how they are doing now.]"
    )
    return Item(text, "Following up")


@atomic_with_retry
def _store(due: FollowUp, line: reply_writer.Line, echoed: set[int]) -> Turn | None:
    chat, occasion = due.chat, due.occasion
    if not Player.objects.filter(pk=occasion.player.pk).exists():
        return None  # Erased, or linked to an account, meanwhile.
    conversation = log.lock(occasion.conversation.pk)
    standing = _get_claims(conversation, occasion.player).filter(pk__in=[n.pk for n in due.notes])
    unchanged = _get_willing().filter(pk=chat.pk, wrote_first_at=chat.wrote_first_at)
    is_wanted = (
        conversation.head_id == occasion.conversation.head_id
        and not _is_busy(conversation)
        and standing.count() == len(due.notes)
        and unchanged.exists()
    )
    if not is_wanted:
        if not line.fell_back:
            reply_writer.count_usage(occasion, line.call)
        return None
    # The player's chats with this character on other services are the same conversation.
    same = get_private_chats(occasion.player).filter(bridge__character=chat.bridge.character_id)
    same.update(wrote_first_at=timezone.now())
    if line.fell_back:
        return None  # It broke character twice, and isn't paid for a third time.
    cited = echoed | {note.memory_id for note in due.notes}
    # It joins the last answer, as a remark on the play page does.
    answers = log.get_retryable_action(conversation)
    return reply_writer.record_line(conversation, line, cited, answers=answers)
