"""Decide when a character speaks up in a talk with a player, and when the talk ends."""

from dataclasses import dataclass
from datetime import timedelta

from memory import upkeep
from memory.models import Thread
from personas.executive import remark_choice, speech_limits
from personas.executive.remark_choice import Remark
from personas.executive.tick_choice import (
    LEAVE_AFTER_SECONDS,
    QUIET_SECONDS,
    Move,
    Option,
    TalkOutlook,
    is_time_to_speak,
)
from personas.executive.tick_context import TickContext
from personas.models import Attention, Talk, Thought
from prose.durations import describe_duration
from turns import jobs
from turns.replies import attempts

# `met_at` only has to tell minutes apart, which spares most ticks a write.
MEETING_PRECISION_SECONDS = 60


@dataclass(frozen=True)
class RemarkPermit:
    """Permission for one remark. It lapses if the conversation's head is no longer `head_id`."""

    remark: Remark
    attention: Attention
    head_id: int | None


def is_talking_to_others(moment: TickContext) -> bool:
    since = int(moment.now - LEAVE_AFTER_SECONDS)
    talks = Talk.objects.filter(
        character=moment.character, is_open=True, farewell=False, heard_at__gt=since
    )
    return (talks.exclude(pk=moment.talk.pk) if moment.talk else talks).exists()


def apply_choice(
    moment: TickContext, talk: Talk, chosen: Option, outlook: TalkOutlook, held: list[Thought]
) -> RemarkPermit | None:
    """Apply a tick's choice to the talk. Return a permit if the character is to speak."""
    floor = None
    if chosen.move == Move.LEAVE:
        floor = _take_leave(moment, talk, chosen.why, outlook)
    elif chosen.move == Move.WELCOME:
        floor = _welcome(moment, talk, held, outlook)
        if floor:
            _change(talk, is_open=True, farewell=False, heard_at=moment.now)
    elif chosen.move == Move.CARRY_ON and talk.is_open and not outlook.parted:
        floor = _speak_up(moment, talk, held, "has gone quiet", outlook.silent_seconds)
    if outlook.away_seconds >= MEETING_PRECISION_SECONDS and not outlook.parted:
        _change(talk, met_at=moment.now)
    return floor


def _welcome(
    moment: TickContext, talk: Talk, held: list[Thought], outlook: TalkOutlook
) -> RemarkPermit | None:
    if outlook.was_absent:
        speech_limits.end_silence(talk.player_id)
    occasion = "is back after some time away"
    # A game's ticks tell the story's time. A page's tell the real one, which a story may not know.
    if moment.surroundings.viewing_id is None:
        occasion += f" ({describe_duration(timedelta(seconds=outlook.away_seconds))})"
    return _speak_up(moment, talk, held, occasion)


def _speak_up(
    moment: TickContext,
    talk: Talk,
    held: list[Thought],
    occasion: str,
    silent_seconds: float = float("inf"),
) -> RemarkPermit | None:
    initiative = moment.surroundings.initiative
    if not is_time_to_speak(initiative, silent_seconds, 0):
        return None
    attention = speech_limits.lock_attention(talk.player)
    if not is_time_to_speak(initiative, silent_seconds, attention.lines_said):
        return None
    if speech_limits.is_busy(attention, talk) or not _may_speak(
        moment, attention, talk, goodbye=False
    ):
        return None
    is_first = not attention.lines_said
    remark = remark_choice.choose_remark(
        moment, talk, held, occasion=occasion, or_small_talk=is_first
    )
    return _grant_permit(remark, attention) if remark else None


def _take_leave(
    moment: TickContext, talk: Talk, why: str, outlook: TalkOutlook
) -> RemarkPermit | None:
    attention = speech_limits.lock_attention(talk.player)
    if speech_limits.is_busy(attention, talk) or not close(talk):
        return None
    # The reply to a farewell was the goodbye, and one who has walked off needs none.
    if outlook.farewell or outlook.parted or moment.surroundings.initiative not in QUIET_SECONDS:
        return None
    if not _may_speak(moment, attention, talk, goodbye=True):
        return None
    return _grant_permit(remark_choice.choose_goodbye(talk, why), attention)


def close(talk: Talk) -> bool:
    """End a talk and have it sorted into the notebooks, unless the player has just spoken."""
    if not _change(talk, is_open=False):
        return False
    threads = Thread.objects.filter(mind=talk.character.mind_id, conversation=talk.conversation_id)
    for thread_id in threads.values_list("pk", flat=True):
        jobs.enqueue(talk.character.adventure_id, upkeep.READ_REST, thread_id)
    return True


def _may_speak(moment: TickContext, attention: Attention, talk: Talk, *, goodbye: bool) -> bool:
    # A line now would pass for the missing reply, and hide the failure and its Retry.
    if attempts.is_awaiting_retry(talk.conversation):
        return False
    calls_per_hour = moment.surroundings.calls_per_hour
    return speech_limits.may_speak(attention, talk, calls_per_hour=calls_per_hour, goodbye=goodbye)


def _grant_permit(remark: Remark, attention: Attention) -> RemarkPermit:
    speech_limits.reserve_remark(attention, goodbye=remark.is_goodbye)
    return RemarkPermit(remark, attention, remark.talk.conversation.head_id)


def _change(talk: Talk, **changes: object) -> bool:
    """Update the talk unless the player has spoken since it was read, and say whether it did."""
    changed = Talk.objects.filter(pk=talk.pk, heard_at=talk.heard_at).update(**changes)
    if changed:
        vars(talk).update(changes)
    return bool(changed)
