"""What a character is told when its turn comes, and no line of a player's is the last it heard."""

from inference.prompts import Item, Section
from memory.prompt_context import LoadedHistory
from personas.dialogue.reply_inputs import Occasion
from personas.models import Character
from prose.quoting import quote_name
from turns.models import Turn

YOUR_TURN = Item("[It is your turn to speak.]")
SAY_MORE = Item("[Go on from your last words, with what you say or do next. Don't repeat them.]")
OPEN_SCENE = Item("[Open the new scene: say or do the first thing in it.]")
FRESH_SCENE = "This is a new scene. Your earlier ones are over, and you remember them."


def cue_speaker(character: Character, occasion: Occasion, reading: LoadedHistory) -> Item:
    action = occasion.action
    if action is None or action.character_id is None:
        return YOUR_TURN
    if action.mode == Turn.Mode.SCENE:
        return OPEN_SCENE
    if action.character_id != character.pk:
        name = quote_name(occasion.player)
        return Item(f"[{name} spoke to you too. Give your own answer, and repeat nobody's.]")
    spoke_last = any(
        each.mode == Turn.Mode.REPLY and each.speaker == character.persona.name
        for each in reading.recent[-1:]
    )
    return SAY_MORE if spoke_last and action.mode == Turn.Mode.CONTINUE else YOUR_TURN


def find_subject(occasion: Occasion, reading: LoadedHistory) -> str:
    """Return the words that memories are recalled by: the action's, or else the last heard."""
    if (action := occasion.action) is None:
        return occasion.subject
    # Someone else may have answered the action first.
    asked = (each.text for each in reading.recent if each.turn_id == action.pk)
    last = reading.recent[-1].text if reading.recent else ""
    return next(asked, occasion.subject or last)


def mark_fresh_scene(reading: LoadedHistory) -> Section:
    return Section.of_text("scene", "Scene", FRESH_SCENE if reading.scene_starts else "")
