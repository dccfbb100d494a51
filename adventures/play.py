"""What a player can do to the story. Each function makes one whole change."""

from dataclasses import asdict, dataclass

import regex
from django.utils import timezone

from adventures.answering import find_scope
from adventures.models import Adventure
from adventures.scenes import Scene, read_scene
from adventures.state.services import move_to, plan_action
from memory import bank
from memory.models import Memory
from personas.cast import get_character
from personas.dialogue import listening
from personas.dialogue.stage import Occasion
from personas.models import Character
from turns import log, players
from turns.errors import Conflict, Invalid
from turns.models import Conversation, Player, Turn
from turns.replies import attempts, requests
from turns.replies.requests import Accepted
from turns.texts import require_text
from turns.transactions import atomic_with_retry

_ADDRESSING_MODES = (Turn.Mode.SAY, Turn.Mode.WHISPER, Turn.Mode.DO)
_OPENING_NAME = regex.compile(r"\W*([^,，、:]{1,60})[,，、:]")


@dataclass(frozen=True)
class Action:
    mode: str
    text: str = ""
    request_id: str | None = None
    # The slug of the character who is to answer.
    to: str | None = None
    # Where the action takes the scene.
    place: str | None = None


@atomic_with_retry
def submit_action(adventure: Adventure, player: Player, action: Action) -> Accepted:
    """Store an action, for a reply to be written. The same request again gives the same turn."""
    turn = Turn(mode=action.mode, text=_check_text(action), player=player, speaker=str(player))
    requests.mark_request(turn, action.request_id, asdict(action))
    story = log.lock(adventure.story.pk)
    if repeat := requests.accept_repeat(story, player, turn):
        return repeat
    attempts.require_idle(story, player)

    players.join_story(player)
    readers = players.get_story_players(adventure.pk)
    effect = plan_action(adventure, turn)
    scene = read_scene(adventure, action.place or effect.place)
    if character := _find_addressee(adventure, scene, action):
        turn.character, turn.addressee = character, character.persona.name
    memories = _record(story, turn, player, scene, solo=len(readers) == 1)
    effect.attach(turn)
    if action.place and scene.place != effect.place:
        move_to(adventure, turn, scene.place)
    if character:
        heard = next(memory for memory in memories if memory.mind_id == character.mind_id)
        scope = find_scope(character, Occasion(story, player, turn.audience, turn), readers)
        listening.take_in(character, heard, scope, player)
    Adventure.objects.filter(pk=adventure.pk).update(played_at=timezone.now())
    return Accepted(turn, attempts.begin(story, player, turn))


def _record(
    story: Conversation, turn: Turn, player: Player, scene: Scene, *, solo: bool
) -> list[Memory]:
    """Those present witness an action. Of a whisper they learn only that it happened."""
    if turn.mode != Turn.Mode.WHISPER or turn.character is None:
        return bank.record_turns(story, [turn], scene.witnesses, place=scene.place, solo=solo)
    turn.audience = player.audience
    hearer = turn.character.mind
    memories = bank.record_turns(story, [turn], [hearer], place=scene.place)
    bank.record_glimpses(story, turn, [mind for mind in scene.witnesses if mind != hearer])
    return memories


def _find_addressee(adventure: Adventure, scene: Scene, action: Action) -> Character | None:
    """Return whom the action names, or else whose name a player's speech opens with."""
    if action.to is None:
        if action.mode == Turn.Mode.WHISPER:
            raise Invalid("to", "Say who the whisper is to.")
        opening = _OPENING_NAME.match(action.text) if action.mode == Turn.Mode.SAY else None
        return scene.find_character(opening[1]) if opening else None
    if action.mode not in _ADDRESSING_MODES:
        raise Invalid("to", "Only Say, Whisper and Do can be addressed to someone.")
    character = get_character(adventure.pk, action.to)
    if character not in scene.present:
        raise Conflict(f"{character} isn't here, but at {character.place}.")
    return character


def _check_text(action: Action) -> str:
    if action.mode != Turn.Mode.CONTINUE:
        return require_text("text", action.text)
    if action.text.strip():
        raise Invalid("text", "Continue takes no text. Use Story to add words of your own.")
    return ""
