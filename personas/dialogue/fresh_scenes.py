"""Start a fresh scene in a private chat, and list the greetings that a scene can open with.

A scene begins with a turn that has no words, which its greeting answers. So undo, forks and
erasure treat it as any action, and whatever speaks in the chat is in its current scene.
"""

from memory import bank
from personas.dialogue import chat_messages
from personas.executive import talks
from personas.models import Character
from turns import log
from turns.database import atomic_with_retry
from turns.models import Conversation, Player, Turn
from turns.replies import attempts


@atomic_with_retry
def start_scene(character: Character, player: Player) -> Conversation:
    """Begin a scene with the character's greeting. One that is still untouched stays as it is."""
    conversation = chat_messages.open_chat(character, player)
    attempts.require_idle(conversation)
    if not _is_under_way(conversation):
        return conversation
    start = Turn(
        mode=Turn.Mode.SCENE,
        speaker=str(player),
        player=player,
        character=character,
        audience=conversation.audience,
    )
    bank.record_turns(conversation, [start], [character.mind], place=character.place)
    chat_messages.greet(conversation, character, player, answers=start)
    # Or the character would fill a silence with the last scene's subjects.
    for talk in player.talks.filter(conversation=conversation, is_open=True):
        talks.close(talk)
    return conversation


def list_greetings(conversation: Conversation) -> list[Turn]:
    """Return the lines that the scene can open with, or none once the player has answered."""
    if _is_under_way(conversation) or (shown := log.get_last_reply(conversation)) is None:
        return []
    return list(log.get_alternatives(shown))


def _is_under_way(conversation: Conversation) -> bool:
    last = log.get_last_action(conversation)
    return last is not None and last.mode != Turn.Mode.SCENE
