"""How a private chat begins."""

from memory import bank
from personas.models import Character
from personas.voicing import name_scene
from turns import log
from turns.models import Conversation, Player, Turn
from turns.models.log import TURN_TEXT_LIMIT


def greet(conversation: Conversation, character: Character, player: Player) -> None:
    """Start an empty, locked chat with the first greeting, and keep the others as alternatives."""
    persona = character.persona
    macros = name_scene([character], str(player), character.adventure_id, turn_id=None)
    written = (persona.greeting, *persona.alternate_greetings)
    greetings = dict.fromkeys(macros.expand(text).strip()[:TURN_TEXT_LIMIT] for text in written)
    turns = [
        Turn(
            mode=Turn.Mode.REPLY,
            text=text,
            speaker=persona.name,
            character=character,
            audience=conversation.audience,
        )
        for text in greetings
        if text
    ]
    if not turns:
        return
    [memory] = bank.record_turns(conversation, turns[:1], [character.mind], place=character.place)
    if others := turns[1:]:
        log.add_alternatives(turns[0], others)
        bank.record_alternatives(memory, others)
