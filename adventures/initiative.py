"""Ticking characters: when a game asks, and on a schedule while a player has the page open."""

import asyncio
import logging
import time
from concurrent.futures import Future
from functools import partial

from django.db.models import Exists, OuterRef

from adventures.cards.decks import get_deck
from adventures.models import Adventure
from adventures.play.scenes import read_scene
from adventures.play.stage import set_stage
from adventures.state.selectors import get_place
from adventures.worlds.questions import fill_answers
from inference.complete import get_background_loop
from personas.executive import manners, talking, ticking
from personas.executive.choosing import LEAVE_AFTER_SECONDS, Initiative
from personas.executive.moment import Book, Surroundings
from personas.executive.remarking import make_remark
from personas.executive.talking import Floor
from personas.executive.ticking import Outcome
from personas.models import Attention, Character, Executive, Persona, Talk
from personas.voicing import name_macros
from turns.models import Conversation, Player, Turn

# Those who aren't talking with the player go about their day at this slower pace.
BACKGROUND_TICK_SECONDS = 60
BACKGROUND_TICKS_PER_SWEEP = 4
# With hundreds of pages open, characters take turns, so that play keeps the processor.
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
        expand = name_macros(character.persona).expand
        return [
            Book(
                card.id, card.title, expand(fill_answers(card.text, adventure.answers)), card.secret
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
    return ticking.tick(character, surroundings, elapsed_seconds=elapsed_seconds)


async def say(adventure: Adventure, floor: Floor) -> Turn | None:
    return await make_remark(floor, partial(set_stage, adventure, floor.remark.talk.character))


def attend(player: Player, viewing: Conversation, *, opened: bool, typing: bool | None) -> None:
    """Note that a page is open. A talk that lapsed while it was closed ends with no goodbye."""
    if opened:
        for talk in player.talks.filter(is_open=True).select_related("character"):
            if talk.character.read_clock() - talk.heard_at >= LEAVE_AFTER_SECONDS:
                talking.close(talk)
    manners.attend(player, viewing, opened=opened, typing=typing)


def tick_attended() -> list[Future[Turn | None]]:
    """Tick the characters of open pages. With none open, that is one query and no write."""
    attending = manners.get_attending().filter(player__adventure__hidden=False)
    attending = attending.exclude(player__adventure__initiative=Initiative.OFF)
    in_world = Persona.objects.filter(world=OuterRef("player__adventure__world"))
    newcomers = Persona.objects.filter(adventure=OuterRef("player__adventure"))
    attending = attending.filter(Exists(in_world) | Exists(newcomers))
    is_talking = Exists(Talk.objects.filter(player=OuterRef("player"), is_open=True))
    attending = attending.order_by(is_talking.desc(), "?").select_related(
        "player__adventure__world"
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
            # On a loop of its own, so that a slow model holds up no worker.
            saying = say(adventure, outcome.floor)
            lines.append(asyncio.run_coroutine_threadsafe(saying, get_background_loop()))
            lines[-1].add_done_callback(_report_error)
    return lines


def _pick_characters(attention: Attention) -> list[Character]:
    """Return those who are talking with the player, and a few of the rest whose turn has come."""
    adventure = attention.player.adventure
    talks = attention.player.talks.filter(is_open=True)
    partners = set(talks.values_list("character", flat=True))
    executives = Executive.objects.filter(character__adventure=adventure)
    ticked_at = dict(executives.values_list("character", "ticked_at"))
    waits = {each: each.read_clock() - (ticked_at.get(each.pk) or 0) for each in adventure.cast}
    due = [
        each for each in waits if waits[each] >= BACKGROUND_TICK_SECONDS and each.pk not in partners
    ]
    if due and manners.has_acted_within(attention.player_id, LEAVE_AFTER_SECONDS):
        # Nobody walks out of a scene that is being played. One who is only visiting may go home.
        present = read_scene(adventure, get_place(adventure)).present
        due = [each for each in due if each not in present or each.place != each.persona.place]
    due.sort(key=lambda each: -waits[each])
    return [each for each in waits if each.pk in partners] + due[:BACKGROUND_TICKS_PER_SWEEP]


def _report_error(line: Future[Turn | None]) -> None:
    if error := line.exception():
        logger.error("An unprompted line failed", exc_info=error)
