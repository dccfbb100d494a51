"""What a player can do to the story. Each function makes one whole change."""

from dataclasses import asdict, dataclass

from django.db import transaction
from django.utils import timezone

from adventures.models import Adventure
from adventures.state.services import plan_action
from memory import bank
from turns import log, players
from turns.errors import Invalid
from turns.models import Player, Turn
from turns.replies import attempts, requests
from turns.replies.requests import Accepted
from turns.texts import require_text


@dataclass(frozen=True)
class Action:
    mode: str
    text: str = ""
    request_id: str | None = None


@transaction.atomic
def submit_action(adventure: Adventure, player: Player, action: Action) -> Accepted:
    """Store an action, for a reply to be written. The same request again gives the same turn."""
    turn = Turn(mode=action.mode, text=_check_text(action), player=player, speaker=str(player))
    requests.mark_request(turn, action.request_id, asdict(action))
    story = log.lock(adventure.story.pk)
    if repeat := requests.accept_repeat(story, player, turn):
        return repeat
    attempts.require_idle(story, player)

    players.join_story(player)
    solo = len(players.get_story_players(adventure.pk)) == 1
    effect = plan_action(adventure, turn)
    bank.record_turns(story, [turn], [adventure.narrator], place=effect.place, solo=solo)
    effect.attach(turn)
    Adventure.objects.filter(pk=adventure.pk).update(played_at=timezone.now())
    return Accepted(turn, attempts.begin(story, player, turn))


def _check_text(action: Action) -> str:
    if action.mode != Turn.Mode.CONTINUE:
        return require_text("text", action.text)
    if action.text.strip():
        raise Invalid("text", "Continue takes no text. Use Story to add words of your own.")
    return ""
