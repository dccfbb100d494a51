"""Accept a request for two characters to talk to each other, and say who speaks each line.

The request is stored as a Continue, so its lines are undone, retried and stopped as any reply is.
"""

from dataclasses import asdict, dataclass
from itertools import cycle, islice

from django.utils import timezone

from adventures.models import Adventure
from adventures.play.scenes import read_scene
from adventures.state.selectors import get_place
from memory import bank
from personas.cast import find_present, get_character
from personas.conversations import get_conversation
from personas.models import Character
from turns import log, players
from turns.database import atomic_with_retry
from turns.errors import Conflict, Invalid
from turns.models import Conversation, Player, Turn
from turns.replies import attempts, request_ids
from turns.replies.request_ids import Accepted

# Each line is a call to the model.
DEFAULT_LINES = 4
MOST_LINES = 12


@dataclass(frozen=True)
class TalkRequest:
    # The slugs of who speaks first, and of who answers.
    npc: str
    to: str
    lines: int = DEFAULT_LINES
    request_id: str | None = None


@atomic_with_retry
def submit_talk(
    adventure: Adventure, player: Player, talk: TalkRequest, *, may_be_offstage: bool
) -> Accepted:
    """Store the request: in the story if both are in its scene, and else out of its earshot."""
    first, second = (get_character(adventure.pk, slug) for slug in (talk.npc, talk.to))
    if first == second:
        raise Invalid("to", "A talk needs two different characters.")
    turn = Turn(
        mode=Turn.Mode.CONTINUE,
        player=player,
        speaker=str(player),
        character=first,
        target=second.persona.slug,
        lines=talk.lines,
    )
    request_ids.mark_request(turn, talk.request_id, asdict(talk))
    conversation = log.lock(adventure.story_id)
    if repeat := request_ids.accept_repeat(conversation, player, turn):
        return repeat

    scene = read_scene(adventure, get_place(adventure))
    place, witnesses = scene.place, scene.witnesses
    if away := [each for each in (first, second) if each not in scene.present]:
        if not may_be_offstage:
            raise Conflict(f"{away[0]} isn't here, but at {away[0].place}.")
        place, present = find_meeting_place(adventure, first, second)
        if second not in present:
            raise Conflict(f"{first} is at {first.place}, and {second} at {second.place}.")
        conversation = log.lock(get_conversation(first, None).pk)
        if repeat := request_ids.accept_repeat(conversation, player, turn):
            return repeat
        witnesses = [each.mind for each in present]
    attempts.require_idle(conversation, player)
    if conversation.kind == Conversation.Kind.STORY:
        players.join_story(player)
    bank.record_turns(conversation, [turn], witnesses, place=place)
    Adventure.objects.filter(pk=adventure.pk).update(played_at=timezone.now())
    return Accepted(turn, attempts.begin(conversation, player, turn))


def find_meeting_place(
    adventure: Adventure, speaker: Character, partner: Character
) -> tuple[str, list[Character]]:
    """Return where two characters talk away from the story's scene, and everyone who is there."""
    place = speaker.place or partner.place
    return place, find_present(adventure.cast, place)


def list_talkers(adventure: Adventure, request: Turn) -> list[tuple[Character, Character]]:
    """Return for each line of a stored request who says it, and to whom."""
    first = next(each for each in adventure.cast if each.pk == request.character_id)
    second = get_character(adventure.pk, request.target)
    lines = min(request.lines or 0, MOST_LINES)  # An archive may hold any number.
    return list(islice(cycle([(first, second), (second, first)]), lines))
