from uuid import UUID

from adventures import access
from adventures.api.game.schemas import GameRequest
from adventures.models import Adventure
from adventures.sharing.viewers import Viewer
from personas.cast import get_character
from personas.conversations import Meeting
from turns import players
from turns.errors import Forbidden
from turns.models import Group, Player


def find_player(request: GameRequest, adventure: Adventure, player_id: str | None) -> Player:
    """Return the player that a game names, or else the caller's own."""
    return access.get_acting_player(request.auth, adventure, player_id)


def enter(
    request: GameRequest, adventure_id: UUID, player_id: str | None
) -> tuple[Adventure, Player]:
    """Return the adventure, and the player that a game names or else the caller's own."""
    adventure, player = access.get_adventure_and_player(request.auth, adventure_id, player_id)
    return adventure, player or find_player(request, adventure, player_id)


def find_group(
    request: GameRequest, adventure: Adventure, name: str | None, player: Player | None
) -> Group | None:
    """Return the group that a game names. Only the owner makes one or adds a player this way."""
    if not name:
        return None
    group = adventure.groups.filter(external_id=name).first()
    if group and player and group.members.contains(player):
        return group
    viewer = Viewer(request.auth, adventure)
    # A newcomer to a group chat would read all that was said there.
    is_closed = group and (
        (player and hasattr(group, "chat")) or not viewer.may_read(group.audience)
    )
    if is_closed or not viewer.is_owner:
        raise Forbidden("That player isn't in this `group`.")
    return players.get_group(adventure.pk, name, player)


def find_meeting(
    request: GameRequest, adventure_id: UUID, npc: str, player_id: str | None, group: str | None
) -> Meeting:
    """Resolve the ids that a game sends. A new player or group is created on first use."""
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    character = get_character(adventure.pk, npc)
    player = find_player(request, adventure, player_id) if player_id else None
    return Meeting(character, player, find_group(request, adventure, group, player))
