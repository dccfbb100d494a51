"""A player's directions for replies: one that stands for some turns, and one for a single retry.

Neither is part of the story. They reach only the replies to that player's own actions.
"""

from typing import NamedTuple

from django.db.models import Q, QuerySet

from inference.prompts import Item, Section
from prose.messages import gettext_noop
from prose.quoting import quote
from turns import events, log
from turns.database import atomic_with_retry
from turns.models import Conversation, Player, StandingDirection, Turn
from turns.models.steering import DIRECTION_LENGTH
from turns.player_text import require_text

STANDING = "[Out of character, the player directs the story. Follow this, and never mention it: {}]"
ONCE = "[Out of character, the player asks this of your reply. Follow it, and never mention it: {}]"


class Standing(NamedTuple):
    text: str
    # With none left, it still applies to a retry of the last turn that it covered.
    turns_left: int


def find_direction(conversation: Conversation, player: Player) -> Standing | None:
    """Return the direction that stands at the end of the path."""
    given = conversation.directions.filter(Q(after=None) | Q(after__active=True), player=player.pk)
    direction = given.select_related("after").order_by("pk").last()
    if direction is None or not direction.text:
        return None
    since = direction.after.depth if direction.after else -1
    actions = _get_own_actions(conversation, player).filter(depth__gt=since)
    left = direction.turns - actions[: direction.turns + 1].count()
    return Standing(direction.text, left) if left >= 0 else None


def give_direction(conversation: Conversation, player: Player, text: str, turns: int) -> None:
    """Direct the replies to the player's next `turns` actions, in place of any direction so far."""
    _replace(conversation, player, require_text("text", text, limit=DIRECTION_LENGTH), turns)


def clear_direction(conversation: Conversation, player: Player) -> None:
    if find_direction(conversation, player):
        _replace(conversation, player, "", 0)


def write_steering(action: Turn | None) -> Section:
    """Return the end of the prompt of a reply to this action."""
    wishes = [(STANDING, action.direction), (ONCE, action.instruction)] if action else []
    # Other players may inspect a reply's prompt.
    items = [Item(form.format(quote(text)), is_recorded=False) for form, text in wishes if text]
    return Section("steering", gettext_noop("Player's direction"), items)


@atomic_with_retry
def _replace(conversation: Conversation, player: Player, text: str, turns: int) -> None:
    conversation = log.lock(conversation.pk)
    after = _get_own_actions(conversation, player).last()
    conversation.directions.filter(player=player, after=after).delete()
    StandingDirection.objects.create(
        conversation=conversation,
        player=player,
        audience=player.audience,
        after=after,
        text=text,
        turns=turns,
    )
    log.drop_spares(conversation)
    events.announce_change(conversation)


def _get_own_actions(conversation: Conversation, player: Player) -> QuerySet[Turn]:
    return log.get_path(conversation).filter(player=player.pk, mode__in=Turn.PLAYED_MODES)
