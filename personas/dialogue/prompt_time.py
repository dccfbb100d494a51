"""What a character's prompt says of time: the date, an absence, and the gaps in its history."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise

from django.utils import timezone

from inference.prompts import Section
from memory.models import Memory
from memory.prompt_context import LoadedHistory
from memory.recent_history import MemoryRow
from personas.dialogue.reply_inputs import Occasion, SpeakerContext
from prose.date_phrases import WEEKDAYS
from prose.durations import describe_duration, describe_turns
from prose.messages import gettext_noop
from prose.quoting import quote, quote_name
from turns import log
from turns.clock import Clock
from turns.models import Conversation, Turn
from turns.time_zones import convert_time, get_zone

# The shortest pauses that are worth telling of.
GAP = timedelta(hours=3)
ABSENCE = timedelta(minutes=20)
GAP_TURNS = 8


def find_now(stage: SpeakerContext, occasion: Occasion) -> datetime | None:
    """Return the time of the line being answered, in the player's zone. None on story time."""
    if stage.clock != Clock.REAL:
        return None
    at = occasion.action.at if occasion.action else occasion.at or timezone.now()
    return convert_time(at, get_zone(occasion.player.time_zone))


def write_time(
    stage: SpeakerContext, occasion: Occasion, now: datetime | None, reading: LoadedHistory
) -> Section:
    """Return the present time. It changes with every turn, so it belongs at the prompt's end."""
    name, lines = quote_name(occasion.player), []
    if now:
        lines.append(f"For {name} it is now {_write_moment(now)}.")
        if (away := now - next(_list_times_spoken(occasion, reading), now)) >= ABSENCE:
            lines.append(
                f"Until now, {name} had not spoken with you for {describe_duration(away)}."
            )
    if stage.story_time:
        lines.append(f"Time in the story: {quote(stage.story_time)}")
    return Section.of_text("time", gettext_noop("Time"), f"[{' '.join(lines)}]" if lines else "")


def _list_times_spoken(occasion: Occasion, reading: LoadedHistory) -> Iterator[datetime]:
    """Yield, latest first, when the player said something before the line being answered."""
    answered = occasion.action and occasion.action.pk
    yield from (
        each.at
        for each in reversed(reading.recent)
        if each.speaker == str(occasion.player)
        and each.mode in Turn.ACTION_MODES
        and each.turn_id != answered
    )
    # Someone who comes back after days may well begin with a fresh scene.
    for thread_id, start in reading.scene_starts.items():
        said = Memory.objects.filter(
            thread=thread_id, position__lt=start, mode=Turn.Mode.SAY, valid=True
        )
        yield from said.order_by("-position").values_list("at", flat=True)[:1]


def mark_gaps(
    stage: SpeakerContext, occasion: Occasion, history: Sequence[MemoryRow], *, is_whole: bool
) -> dict[int, str]:
    """Return the mark that goes before each memory which follows a long gap, by the memory's id.

    A mark depends only on its memory and the one before, so it reads the same in every prompt.
    """
    if stage.clock == Clock.REAL:
        # One zone for all readers, or each one's prompt would start differently.
        zone = get_zone(min(stage.players, key=lambda player: player.pk).time_zone)
        return _mark_days(history, zone, is_whole=is_whole)
    if occasion.conversation.kind == Conversation.Kind.STORY:
        return _mark_missed_turns(occasion.conversation, history)
    return {}


def _mark_days(history: Sequence[MemoryRow], zone: tzinfo, *, is_whole: bool) -> dict[int, str]:
    marks = {}
    for before, after in pairwise(history):
        if (gap := after.at - before.at) >= GAP:
            moment = _write_moment(convert_time(after.at, zone))
            marks[after.id] = f"[{describe_duration(gap)} later: {moment}]"
    # A greeting stays the character's own message, so the first line of anyone else is dated.
    first = next((each for each in history if each.mode != Turn.Mode.REPLY), None)
    if first and is_whole:
        marks.setdefault(first.id, f"[{_write_moment(convert_time(first.at, zone))}]")
    return marks


def _mark_missed_turns(story: Conversation, history: Sequence[MemoryRow]) -> dict[int, str]:
    # Turns can be no further apart than their ids are, which often spares the query.
    pairs = [
        (before.turn_id, after.turn_id, after.id)
        for before, after in pairwise(history)
        if before.turn_id and after.turn_id and after.turn_id - before.turn_id > GAP_TURNS
    ]
    turns = Turn.objects.filter(pk__in={turn_id for pair in pairs for turn_id in pair[:2]})
    depths = dict(turns.values_list("pk", "depth")) if pairs else {}
    spans = {pk: (depths.get(before, 0) + 1, depths.get(after, 0)) for before, after, pk in pairs}
    spans = {pk: (start, end) for pk, (start, end) in spans.items() if end - start >= GAP_TURNS}
    if not spans:
        return {}
    # Talk out of character takes none of the story's time.
    within = (min(spans.values())[0], max(spans.values())[1])
    ooc = log.get_path(story).filter(mode__in=Turn.OOC_MODES, depth__range=within)
    paused = list(ooc.values_list("depth", flat=True))
    missed = {
        pk: end - start - (bisect_left(paused, end) - bisect_left(paused, start))
        for pk, (start, end) in spans.items()
    }
    return {
        pk: f"[Time passes: {describe_turns(count)} of the story, without you.]"
        for pk, count in missed.items()
        if count >= GAP_TURNS
    }


def _write_moment(moment: datetime) -> str:
    weekday = WEEKDAYS[moment.weekday()].capitalize()
    return f"{weekday} {moment.date().isoformat()}, {moment:%H:%M}"
