"""Open a chat with its greeting, store a player's message, and let the character react."""

from dataclasses import asdict
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from memory import bank
from memory.models import Memory
from memory.recent_history import is_prose
from memory.requests.parsing import Request
from memory.scope import Scope
from personas import feelings, temperament
from personas.conversations import Meeting, get_conversation, is_group_chat, list_hearers
from personas.dialogue import requests
from personas.dialogue.reply_inputs import Occasion, ReplyOptions
from personas.executive import remark_choice
from personas.models import Character
from personas.prompt_text import build_scene_macros
from personas.turn_macros import bind_macros, run_action, run_greetings
from turns import limits, log
from turns.database import atomic_with_retry
from turns.models import Conversation, Player, Turn
from turns.player_text import require_text
from turns.replies import attempts, request_ids
from turns.replies.request_ids import Accepted


def submit_line(
    meeting: Meeting,
    player: Player,
    text: str,
    *,
    cues: ReplyOptions,
    request_id: str | None,
    greets: bool = False,
    at: datetime | None = None,
    as_sent: bool = False,
    may_answer: bool = True,
) -> Accepted:
    """Store what a player says in a chat. The same request again gives the same turn.

    A character who `greets` has the first word in a new private chat. No regex script rewords a
    line that is to be stored `as_sent`. Unless the character `may_answer`, it only hears the line.
    """
    request = requests.read_post(Turn.Mode.SAY, require_text("text", text), player)
    return _store_line(
        meeting,
        player,
        text,
        request,
        cues,
        request_id,
        greets=greets,
        at=at,
        as_sent=as_sent,
        may_answer=may_answer,
    )


@atomic_with_retry
def _store_line(
    meeting: Meeting,
    player: Player,
    text: str,
    request: Request | None,
    cues: ReplyOptions,
    request_id: str | None,
    *,
    greets: bool,
    at: datetime | None,
    as_sent: bool,
    may_answer: bool,
) -> Accepted:
    character = meeting.character
    conversation = log.lock(get_conversation(character, player, meeting.group).pk)
    if greets and conversation.head_id is None and meeting.group is None:
        greet(conversation, character, player, at)
    turn = Turn(
        mode=Turn.Mode.SAY,
        text=require_text("text", text),
        speaker=str(player),
        player=player,
        character=character,
        audience=conversation.audience,
        at=at or timezone.now(),
    )
    # A repeat may well allow more time than the first try did.
    options = asdict(cues) | {"timeout_seconds": None}
    if not cues.game_time:
        del options["game_time"]  # So that a request from before this field still matches.
    body = [text, options]
    if is_group_chat(conversation):
        body.append(character.persona.slug)
    if at:
        body.append(at.isoformat())
    request_ids.mark_request(turn, request_id, body)
    if repeat := request_ids.accept_repeat(conversation, player, turn):
        return repeat
    attempts.require_idle(conversation, player)
    company = list_hearers(conversation, character)
    witnesses = [each.mind for each in company]
    run_action(turn, conversation, may_reword=not as_sent)
    memories = bank.record_turns(conversation, [turn], witnesses, place=character.place)
    react_to_message(character, memories[0], meeting.scope, player)
    requests.carry_out(
        request, turn, memories, company, lambda each: Meeting(each, player, meeting.group).scope
    )
    if not may_answer:
        limits.admit_line(player)
        return Accepted(turn, is_unanswered=True)
    return Accepted(turn, attempts.begin(conversation, player, turn))


def react_to_message(character: Character, memory: Memory, scope: Scope, player: Player) -> None:
    """Update feelings and open the talk, before the character answers."""
    warmth = temperament.rate_warmth(memory.text, is_prose=is_prose(memory.mode, memory.speaker))
    feelings.react(character, memory, warmth, audiences=scope.audiences, player=player)
    remark_choice.open_talk(character, player, memory)


@transaction.atomic
def open_chat(character: Character, player: Player) -> Conversation:
    """Return the two's private chat. A new one starts with the character's greeting."""
    conversation = log.lock(get_conversation(character, player).pk)
    if conversation.head_id is None:
        # A greeting has no foreign key to the player whom it names, to fail if they were erased.
        Player.objects.select_for_update(no_key=True).get(pk=player.pk)
        greet(conversation, character, player)
    return conversation


def greet(
    conversation: Conversation,
    character: Character,
    player: Player,
    at: datetime | None = None,
    *,
    answers: Turn | None = None,
) -> None:
    """Open a locked chat, or the scene that it `answers`, with the first greeting.

    The others are kept as its alternatives.
    """
    persona = character.persona
    macros = build_scene_macros([character], str(player), character.adventure.seed, turn_id=None)
    written = (persona.greeting, *persona.alternate_greetings)
    turns = [
        Turn(
            mode=Turn.Mode.REPLY,
            text=text,
            speaker=persona.name,
            answers=answers,
            character=character,
            audience=conversation.audience,
            at=at or timezone.now(),
        )
        for text in written
    ]
    macros = bind_macros(macros, Occasion(conversation, player, conversation.audience))
    turns = run_greetings(turns, macros)
    if not turns:
        return
    [memory] = bank.record_turns(conversation, turns[:1], [character.mind], place=character.place)
    if others := turns[1:]:
        log.add_alternatives(turns[0], others)
        bank.record_alternatives(memory, others)
