from uuid import UUID

from adventures import access
from adventures.api.game.schemas import GameRequest
from personas.cast import get_character
from personas.conversations import Meeting
from turns import players


def find_meeting(
    request: GameRequest, adventure_id: UUID, npc: str, player_id: str | None, group: str | None
) -> Meeting:
    """Resolve the ids that a game sends. A new player or group is created on first use."""
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    character = get_character(adventure.pk, npc)
    player = None
    if player_id:
        player = players.get_player(adventure.pk, user_id=request.auth.pk, external_id=player_id)
    return Meeting(
        character, player, players.get_group(adventure.pk, group, player) if group else None
    )
