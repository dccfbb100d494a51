"""Picking who answers an action, and setting the stage for a character who does."""

from functools import partial

from django.db import transaction

from adventures.cards.decks import get_deck
from adventures.cards.lore import find_lore
from adventures.models import Adventure
from adventures.narration.narrator import narrate
from adventures.narration.tuning import tune
from adventures.scenes import read_scene
from adventures.state.selectors import get_place
from inference.budget import PromptTooLong
from inference.interface import ModelError
from memory.scope import Scope
from personas.dialogue.speaking import speak
from personas.dialogue.stage import Cues, Stage
from personas.models import Character
from turns import players
from turns.audience import EVERYONE
from turns.database import run_unit
from turns.models import Attempt, Conversation, Player, Turn
from turns.replies import attempts
from turns.replies.drafting import Stopped
from turns.replies.live import Answer, LiveReply

NO_CUES = Cues()
# How many of a group's members a character is told about.
NAMED_MEMBERS = 20


async def answer(
    adventure: Adventure, attempt: Attempt, live: LiveReply, *, cues: Cues = NO_CUES
) -> Answer:
    """The character who was addressed answers. Otherwise the narrator does, and may hand over."""
    if attempt.action.character_id:
        return await speak(partial(_set_stage, adventure, attempt), cues, attempt, live)

    narration, speaker = await narrate(adventure, attempt, live)
    if speaker is None:
        return narration
    live.show("")
    try:
        speech = await speak(partial(_set_stage, adventure, attempt, speaker), cues, attempt, live)
    except (ModelError, PromptTooLong, Stopped) as error:
        if not narration.turns:
            raise
        await run_unit(transaction.atomic(attempts.finish), attempt)
        return Answer(narration.turns, (*narration.warnings, f"{speaker} didn't answer. {error}"))
    return Answer(narration.turns + speech.turns, narration.warnings + speech.warnings)


def find_scope(character: Character, action: Turn, readers: list[Player]) -> Scope:
    """Return what a character may draw on: only what every reader of its reply may know."""
    if action.conversation.kind == Conversation.Kind.GROUP:
        return Scope(character.mind_id, (EVERYONE, action.audience))
    if action.player and (action.audience != EVERYONE or readers == [action.player]):
        return Scope.alone_with(character.mind, action.player)
    return Scope.in_public(character.mind)


def _set_stage(adventure: Adventure, attempt: Attempt, speaker: Character | None = None) -> Stage:
    action = attempt.action
    character = speaker or action.character
    assert character is not None
    place, company, witnesses = character.place, [], [character.mind]
    if action.conversation.kind == Conversation.Kind.STORY:
        scene = read_scene(adventure, get_place(adventure))
        place, company = scene.place, [each for each in scene.present if each != character]
        if action.audience == EVERYONE:
            witnesses += [scene.narrator, *(each.mind for each in company)]
    readers = _find_readers(attempt)
    deck = get_deck(adventure, reader=character.persona.slug)
    return Stage(
        character,
        find_scope(character, action, readers),
        tune(adventure),
        partial(find_lore, deck, answers=adventure.answers),
        deck.max_scan_depth,
        readers,
        witnesses,
        place,
        company,
    )


def _find_readers(attempt: Attempt) -> list[Player]:
    action, player = attempt.action, attempt.player
    if action.audience == player.audience:
        return [player]
    if action.audience == EVERYONE:
        others = players.get_story_players(player.adventure_id)
    else:
        others = list(players.get_members(action.audience)[:NAMED_MEMBERS])
    return [player, *(other for other in others if other != player)]
