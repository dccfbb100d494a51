"""Decide, with no model, when two characters fill a player's silence by talking to each other."""

from collections.abc import Sequence
from random import Random

from django.db import transaction
from django.utils import timezone

from inference.prompts import Item
from personas.executive import speech_limits
from personas.executive.remark_choice import Remark
from personas.executive.talks import RemarkPermit
from personas.executive.tick_choice import LEAVE_AFTER_SECONDS, QUIET_SECONDS
from personas.models import Character, Talk
from prose.quoting import quote_name
from turns.models import Conversation, Player, Turn
from turns.replies import attempts


def is_lull(initiative: str, silent_seconds: float) -> bool:
    """It waits as long as a second unprompted line does, so a word to the player comes first."""
    waits = QUIET_SECONDS.get(initiative)
    return waits is not None and waits[-1] <= silent_seconds < LEAVE_AFTER_SECONDS


def is_due(initiative: str, head: Turn | None) -> bool:
    """Say whether the story has stood still since a reply that someone asked for."""
    if head is None or head.answers_id is None or head.unprompted or head.mode in Turn.OOC_MODES:
        return False
    return is_lull(initiative, (timezone.now() - head.at).total_seconds())


def choose_pair(present: Sequence[Character], head_id: int | None) -> tuple[Character, Character]:
    speaker, partner = Random(head_id).sample(present, 2)
    return speaker, partner


@transaction.atomic
def reserve_line(
    speaker: Character,
    partner: Character,
    player: Player,
    story: Conversation,
    *,
    after: Turn,
    calls_per_hour: int,
) -> RemarkPermit | None:
    """Count a line against the limits of unprompted speech, or return None if they forbid it.

    An exchange takes both of the lines that a silence has, so it starts only if both are left.
    """
    attention = speech_limits.lock_attention(player)
    talk = Talk(character=speaker, player=player, conversation=story)
    is_answer = after.unprompted
    if (
        attention.lines_said != int(is_answer)
        or speech_limits.is_busy(attention, talk)
        or attempts.is_awaiting_retry(story)
        or not speech_limits.may_speak(
            attention, talk, calls_per_hour=calls_per_hour - (not is_answer), goodbye=False
        )
    ):
        return None
    speech_limits.reserve_remark(attention, goodbye=False)
    direction = direct_line(partner, is_answer=is_answer)
    remark = Remark(talk, direction, after.text if is_answer else str(partner), partner=partner)
    return RemarkPermit(remark, attention, after.pk)


def direct_line(partner: Character, *, is_answer: bool) -> Item:
    """Return the stage direction for one character's line to another."""
    name = quote_name(partner)
    ask = f"Answer {name}" if is_answer else f"Turn to {name}, and bring up what is on your mind"
    text = f"[{ask}, in a sentence or two. Say nothing twice, and leave the answer to {name}.]"
    return Item(text, "Talking to another character")
