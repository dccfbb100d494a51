"""Let characters act unprompted: when a game asks, and on a schedule while a page is open."""

import asyncio
import logging
import time
from collections.abc import Coroutine
from concurrent.futures import Future
from datetime import datetime
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef

from adventures.cards.cache import get_deck
from adventures.models import Adventure
from adventures.play.scenes import read_scene
from adventures.play.speaker_context import set_stage
from adventures.state.selectors import get_place
from adventures.world_questions import fill_answers
from inference.calls import get_background_loop
from personas.dialogue.reply_inputs import ReplyOptions
from personas.executive import banter, speech_limits, talks, ticks
from personas.executive.remark_writer import CUES, make_remark
from personas.executive.talks import RemarkPermit
from personas.executive.tick_choice import LEAVE_AFTER_SECONDS, Initiative
from personas.executive.tick_context import Book, Surroundings
from personas.executive.ticks import Outcome
from personas.models import Attention, Character, Executive, Persona, Talk
from personas.muting import list_unmuted
from personas.prompt_text import build_macros
from turns.database import run_in_db_thread
from turns.models import Conversation, Player, Turn

# Characters who aren't talking with the player are ticked this seldom.
BACKGROUND_TICK_SECONDS = 60
BACKGROUND_TICKS_PER_SWEEP = 4
# These cap one sweep, so that hundreds of open pages don't slow down play.
SWEEP_SECONDS = 0.5
MOST_PAGES_PER_SWEEP = 100

logger = logging.getLogger(__name__)


def tick(
    adventure: Adventure,
    character: Character,
    player: Player | None,
    *,
    elapsed_seconds: float = 0,
    viewing_id: int | None = None,
) -> Outcome:
    def list_books() -> list[Book]:
        cards = get_deck(adventure, reader=character.persona.slug).cards
        expand = build_macros(character.persona).expand
        return [
            Book(
                card.id,
                card.title,
                expand(fill_answers(card.text, adventure.quoted_answers)),
                card.secret,
            )
            for card in cards
        ]

    surroundings = Surroundings(
        adventure.initiative,
        adventure.unprompted_calls_per_hour,
        list_books,
        lambda: character in read_scene(adventure, get_place(adventure)).present,
        player,
        viewing_id,
    )
    return ticks.tick(character, surroundings, elapsed_seconds=elapsed_seconds)


async def speak_unprompted(
    adventure: Adventure,
    floor: RemarkPermit,
    *,
    cues: ReplyOptions = CUES,
    at: datetime | None = None,
) -> Turn | None:
    stage = partial(set_stage, adventure, floor.remark.talk.character)
    return await make_remark(floor, stage, cues=cues, at=at)


def record_open_page(
    player: Player, viewing: Conversation, *, opened: bool, typing: bool | None
) -> None:
    """Note that a page is open. A talk that lapsed while it was closed ends with no goodbye."""
    if opened:
        for talk in player.talks.filter(is_open=True).select_related("character"):
            if talk.character.read_clock() - talk.heard_at >= LEAVE_AFTER_SECONDS:
                talks.close(talk)
    speech_limits.mark_present(player, viewing, opened=opened, typing=typing)


def tick_attended() -> list[Future[Turn | None]]:
    """Tick the characters of open pages. With none open, that is one query and no write."""
    attending = speech_limits.get_attending().filter(player__adventure__hidden=False)
    attending = attending.exclude(player__adventure__initiative=Initiative.OFF)
    in_world = Persona.objects.filter(world=OuterRef("player__adventure__world"))
    newcomers = Persona.objects.filter(adventure=OuterRef("player__adventure"))
    attending = attending.filter(Exists(in_world) | Exists(newcomers))
    is_talking = Exists(Talk.objects.filter(player=OuterRef("player"), is_open=True))
    attending = attending.order_by(is_talking.desc(), "?").select_related(
        "player__adventure__world", "viewing__head"
    )
    lines, deadline = [], time.monotonic() + SWEEP_SECONDS
    for attention in attending[:MOST_PAGES_PER_SWEEP]:
        try:
            lines += _tick_for(attention)
        except Exception:
            logger.exception("The characters of one adventure could not be ticked")
        if time.monotonic() > deadline:
            break
    return lines


def _tick_for(attention: Attention) -> list[Future[Turn | None]]:
    adventure, lines = attention.player.adventure, []
    for character in _pick_characters(attention):
        outcome = tick(adventure, character, attention.player, viewing_id=attention.viewing_id)
        if outcome.floor:
            lines.append(_start(speak_unprompted(adventure, outcome.floor)))
    if not lines and (floor := _offer_banter(attention)):
        lines.append(_start(_banter(adventure, floor)))
    return lines


def _start(saying: Coroutine[Any, Any, Turn | None]) -> Future[Turn | None]:
    """Write on a loop of its own, so that a slow model holds up no worker."""
    line = asyncio.run_coroutine_threadsafe(saying, get_background_loop())
    line.add_done_callback(_report_error)
    return line


def _offer_banter(attention: Attention) -> RemarkPermit | None:
    """Let one character turn to another, if the player is watching the story stand still."""
    adventure, story = attention.player.adventure, attention.viewing
    if story is None or story.kind != Conversation.Kind.STORY or story.head is None:
        return None
    if not banter.is_due(adventure.initiative, story.head):
        return None
    present = list_unmuted(story, read_scene(adventure, get_place(adventure)).present)
    if len(present) < 2:
        return None
    speaker, partner = banter.choose_pair(present, story.head_id)
    cap = adventure.unprompted_calls_per_hour
    return banter.reserve_line(
        speaker, partner, attention.player, story, after=story.head, calls_per_hour=cap
    )


async def _banter(adventure: Adventure, floor: RemarkPermit) -> Turn | None:
    """Write a line to another character, and then its answer. Return the last that was said."""
    talk, partner = floor.remark.talk, floor.remark.partner
    if (line := await speak_unprompted(adventure, floor)) is None or partner is None:
        return line
    answer = await run_in_db_thread(
        lambda: banter.reserve_line(
            partner,
            talk.character,
            talk.player,
            line.conversation,
            after=line,
            calls_per_hour=adventure.unprompted_calls_per_hour,
        )
    )
    return (answer and await speak_unprompted(adventure, answer)) or line


def _pick_characters(attention: Attention) -> list[Character]:
    """Return those who are talking with the player, and a few others whose tick is due."""
    adventure = attention.player.adventure
    talks = attention.player.talks.filter(is_open=True)
    partners = set(talks.values_list("character", flat=True))
    executives = Executive.objects.filter(character__adventure=adventure)
    ticked_at = dict(executives.values_list("character", "ticked_at"))
    waits = {each: each.read_clock() - (ticked_at.get(each.pk) or 0) for each in adventure.cast}
    due = [
        each for each in waits if waits[each] >= BACKGROUND_TICK_SECONDS and each.pk not in partners
    ]
    if due and speech_limits.has_acted_within(attention.player_id, LEAVE_AFTER_SECONDS):
        # Nobody walks out of a scene that is being played. One who is only visiting may go home.
        present = read_scene(adventure, get_place(adventure)).present
        due = [each for each in due if each not in present or each.place != each.persona.place]
    due.sort(key=lambda each: -waits[each])
    return [each for each in waits if each.pk in partners] + due[:BACKGROUND_TICKS_PER_SWEEP]


def _report_error(line: Future[Turn | None]) -> None:
    if error := line.exception():
        logger.error("An unprompted line failed", exc_info=error)
