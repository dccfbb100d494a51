"""Picking who answers an action, and setting the stage for a character who does."""

from functools import partial

from django.db import transaction

from adventures.cards.decks import get_deck
from adventures.cards.lore import find_lore
from adventures.groups.talking import choose_joiner
from adventures.models import Adventure
from adventures.moderation.reports import holds
from adventures.narration.narrator import narrate
from adventures.narration.tuning import tune
from adventures.scenes import read_scene
from adventures.state.selectors import get_place
from inference.budget import PromptTooLong
from inference.interface import ModelError
from memory.scope import Scope
from personas.conversations import is_group_chat, list_company
from personas.dialogue.speaking import speak
from personas.dialogue.stage import Cues, Occasion, Stage
from personas.executive import manners
from personas.models import Character
from turns import players
from turns.audience import EVERYONE
from turns.database import run_unit
from turns.models import Attempt, Conversation, Player
from turns.replies import attempts
from turns.replies.drafting import Stopped
from turns.replies.live import Answer, LiveReply

NO_CUES = Cues()
# How many of a group's members a character is told about.
NAMED_MEMBERS = 20


async def answer(
    adventure: Adventure, attempt: Attempt, live: LiveReply, *, cues: Cues = NO_CUES
) -> Answer:
    """The character who was addressed answers. Otherwise the narrator does, and may hand over.

    A group chat has no narrator, so there one of its characters joins in.
    """
    # Only a watch list can hold a new action, and only a retry can be of a reported one.
    if attempt.replaces_id or (adventure.world and adventure.world.watch_list):
        await run_unit(holds.require_released, attempt.action)
    if character := attempt.action.character:
        return await speak(partial(set_stage, adventure, character), cues, attempt, live)
    if is_group_chat(attempt.conversation):
        stage = partial(set_stage, adventure, await run_unit(choose_joiner, attempt.action))
        return await speak(stage, cues, attempt, live, manners.PURPOSE)

    narration, speaker = await narrate(adventure, attempt, live)
    if speaker is None:
        return narration
    live.show("")
    try:
        speech = await speak(partial(set_stage, adventure, speaker), cues, attempt, live)
    except (ModelError, PromptTooLong, Stopped) as error:
        if not narration.turns:
            raise
        await run_unit(transaction.atomic(attempts.finish), attempt)
        return Answer(narration.turns, (*narration.warnings, f"{speaker} didn't answer. {error}"))
    return Answer(narration.turns + speech.turns, narration.warnings + speech.warnings)


def find_scope(character: Character, occasion: Occasion, readers: list[Player]) -> Scope:
    """Return what a character may draw on: only what every reader of its line may know."""
    if occasion.conversation.kind == Conversation.Kind.GROUP:
        return Scope(character.mind_id, (EVERYONE, occasion.audience))
    # Alone in a story, a player may ask about a secret aloud, but nobody blurts one out unasked.
    is_asked_alone = occasion.action is not None and readers == [occasion.player]
    if occasion.audience != EVERYONE or is_asked_alone:
        return Scope.alone_with(character.mind, occasion.player)
    return Scope.in_public(character.mind)


def set_stage(adventure: Adventure, character: Character, occasion: Occasion) -> Stage:
    place, company, witnesses = character.place, [], [character.mind]
    if occasion.conversation.kind == Conversation.Kind.STORY:
        scene = read_scene(adventure, get_place(adventure))
        place, company = scene.place, [each for each in scene.present if each != character]
        if occasion.audience == EVERYONE:
            witnesses += [scene.narrator, *(each.mind for each in company)]
    elif is_group_chat(occasion.conversation):
        company = [each for each in list_company(occasion.conversation.pk) if each != character]
        witnesses += [each.mind for each in company]
    readers = _find_readers(occasion.player, occasion.audience)
    deck = get_deck(adventure, reader=character.persona.slug)
    return Stage(
        character,
        find_scope(character, occasion, readers),
        tune(adventure),
        partial(find_lore, deck, answers=adventure.answers),
        deck.max_scan_depth,
        readers,
        witnesses,
        place,
        company,
        adventure.get_text("authors_note") if adventure.is_chat_with(character) else "",
    )


def _find_readers(player: Player, audience: str) -> list[Player]:
    if audience == player.audience:
        return [player]
    if audience == EVERYONE:
        others = players.get_story_players(player.adventure_id)
    else:
        others = list(players.get_members(audience)[:NAMED_MEMBERS])
    return [player, *(other for other in others if other != player)]
