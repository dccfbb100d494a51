from uuid import UUID

from adventures import access
from adventures.api.game.schemas import GameRequest
from adventures.models import Adventure
from personas.cast import get_character
from personas.conversations import Meeting
from turns import players
from turns.models import Player


def find_player(request: GameRequest, adventure: Adventure, player_id: str | None) -> Player:
    """Return the player that a game names, or else the caller's own."""
    return access.get_acting_player(request.auth, adventure, player_id)


def find_meeting(
    request: GameRequest, adventure_id: UUID, npc: str, player_id: str | None, group: str | None
) -> Meeting:
    """Resolve the ids that a game sends. A new player or group is created on first use."""
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    character = get_character(adventure.pk, npc)
    player = find_player(request, adventure, player_id) if player_id else None
    return Meeting(
        character, player, players.get_group(adventure.pk, group, player) if group else None
    )
