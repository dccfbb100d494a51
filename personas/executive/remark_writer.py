"""Write and store an unprompted line, under the same lock and audience rules as any reply."""

import logging
from dataclasses import replace
from datetime import datetime

from django.db import transaction

from inference.budget import PromptTooLong
from inference.interface import ModelError
from personas.dialogue import reply_writer
from personas.dialogue.reply_inputs import Occasion, ReplyOptions
from personas.dialogue.reply_writer import Line, LoadSpeaker
from personas.executive import speech_limits
from personas.executive.talks import RemarkPermit
from personas.models import Goal, Thought
from personas.muting import is_muted
from turns import log
from turns.database import run_in_db_thread
from turns.models import Player, Turn
from turns.replies import attempts
from turns.replies.live import LiveReply

LINE_TOKENS = 120
ACTION_TOKENS = 60
CUES = ReplyOptions(
    max_tokens=LINE_TOKENS, timeout_seconds=speech_limits.LINE_LEASE.total_seconds()
)

logger = logging.getLogger(__name__)


async def make_remark(
    floor: RemarkPermit,
    set_stage: LoadSpeaker,
    *,
    cues: ReplyOptions = CUES,
    at: datetime | None = None,
) -> Turn | None:
    """Return the stored line, or None if it failed, broke character twice or was overtaken."""
    remark, talk = floor.remark, floor.remark.talk
    occasion = Occasion(
        talk.conversation,
        talk.player,
        talk.conversation.audience,
        direction=remark.direction,
        subject=remark.subject,
        purpose=speech_limits.PURPOSE,
        partner=remark.partner,
        at=at,
    )
    tokens = LINE_TOKENS + (ACTION_TOKENS if cues.allowed_actions else 0)
    cues = replace(cues, max_tokens=tokens, timeout_seconds=CUES.timeout_seconds)
    try:
        # Nobody follows it as it streams, so a line that is dropped was never seen.
        line = await reply_writer.write_line(set_stage, occasion, cues, LiveReply(None))
        return None if line.fell_back else await run_in_db_thread(_store, floor, line)
    except (ModelError, PromptTooLong) as error:
        logger.warning("A character had nothing to say: %s", error)
        return None
    finally:
        await run_in_db_thread(speech_limits.release_remark, talk.player_id)


def _store(floor: RemarkPermit, line: Line) -> Turn | None:
    echoed, thought = line.find_echoes(), floor.remark.thought
    if thought and thought.memory_id:
        echoed.add(thought.memory_id)
    with transaction.atomic():
        if not Player.objects.filter(pk=floor.remark.talk.player_id).exists():
            return None  # Erased, or linked to an account, meanwhile.
        conversation = log.lock(floor.remark.talk.conversation_id)
        if (
            conversation.head_id != floor.head_id
            or attempts.get_writing(conversation.pk).exists()
            or is_muted(conversation, floor.remark.talk.character)
            or attempts.is_awaiting_retry(conversation)
            or speech_limits.is_overtaken(floor.attention)
        ):
            reply_writer.count_usage(line.brief.occasion, line.call)
            return None
        if thought:
            Thought.objects.filter(pk=thought.pk).update(spent=True)
        if thought and thought.kind == Thought.Kind.PROMISE:
            Goal.objects.filter(memory=thought.memory_id).update(status=Goal.Status.DONE)
        # It joins the last answer, so that Retry still reaches that and replaces both.
        answers = log.get_retryable_action(conversation)
        return reply_writer.record_line(conversation, line, echoed, answers=answers)
