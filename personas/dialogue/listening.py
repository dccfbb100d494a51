"""A player's words reaching a character."""

from dataclasses import asdict

from django.db import transaction

from memory import bank
from memory.models import Memory
from memory.notebooks import commands
from memory.scope import Scope
from personas import feelings, temperament
from personas.conversations import Meeting, get_conversation, is_group_chat, list_witnesses
from personas.dialogue.greeting import greet
from personas.dialogue.stage import Cues
from personas.executive import engine
from personas.models import Character
from turns import log
from turns.models import Conversation, Player, Turn
from turns.replies import attempts, requests
from turns.replies.requests import Accepted
from turns.texts import require_text
from turns.transactions import atomic_with_retry


@atomic_with_retry
def submit_line(
    meeting: Meeting,
    player: Player,
    text: str,
    *,
    cues: Cues,
    request_id: str | None,
    greets: bool = False,
) -> Accepted:
    """Store what a player says in a chat. The same request again gives the same turn.

    A character who `greets` has the first word in a new private chat.
    """
    character = meeting.character
    conversation = log.lock(get_conversation(character, player, meeting.group).pk)
    if greets and conversation.head_id is None and meeting.group is None:
        greet(conversation, character, player)
    turn = Turn(
        mode=Turn.Mode.SAY,
        text=require_text("text", text),
        speaker=str(player),
        player=player,
        character=character,
        audience=conversation.audience,
    )
    # A repeat may well allow more time than the first try did.
    body = [text, asdict(cues) | {"timeout_seconds": None}]
    if is_group_chat(conversation):
        body.append(character.persona.slug)
    requests.mark_request(turn, request_id, body)
    if repeat := requests.accept_repeat(conversation, player, turn):
        return repeat
    attempts.require_idle(conversation, player)
    witnesses = list_witnesses(conversation, character)
    memory, *_ = bank.record_turns(conversation, [turn], witnesses, place=character.place)
    take_in(character, memory, meeting.scope, player)
    return Accepted(turn, attempts.begin(conversation, player, turn))


def take_in(character: Character, memory: Memory, scope: Scope, player: Player) -> None:
    """Let words addressed to a character have their effect, before it answers."""
    warmth = temperament.rate_warmth(memory.text)
    feelings.react(character, memory, warmth, audiences=scope.audiences, player=player)
    engine.hear(character, player, memory)
    if memory.valid:  # Words that are held for a moderator command nothing.
        commands.obey(memory, scope, character.persona.name)


@transaction.atomic
def open_chat(character: Character, player: Player) -> Conversation:
    """Return the two's private chat. A new one starts with the character's greeting."""
    conversation = log.lock(get_conversation(character, player).pk)
    if conversation.head_id is None:
        greet(conversation, character, player)
    return conversation
