"""Minting a token that is safe to put in one player's game client."""

from datetime import datetime, timedelta
from typing import Annotated
from uuid import UUID

from django.utils import timezone
from ninja import Router
from pydantic import BaseModel, Field

from accounts.tokens import issue_player_token
from adventures import access
from api.auth import GameToken
from api.game.base import Body, ExternalId, GameRequest, find_player
from turns.database import run_in_db_thread

USUAL_SECONDS = 60 * 60
MOST_SECONDS = 24 * 60 * 60

router = Router(tags=["tokens"])


class PlayerTokenIn(Body):
    player_id: ExternalId
    seconds: Annotated[int, Field(ge=1, le=MOST_SECONDS)] = USUAL_SECONDS


class PlayerTokenOut(BaseModel):
    token: str
    expires_at: datetime


@router.post("/{uuid:adventure_id}/player-tokens", response=PlayerTokenOut, auth=GameToken())
async def mint_player_token(
    request: GameRequest, adventure_id: UUID, body: PlayerTokenIn
) -> PlayerTokenOut:
    """Mint a short-lived token that reaches only one player's chats.

    Revoking the token that minted it ends it too.
    """

    def mint() -> PlayerTokenOut:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        player = find_player(request, adventure, body.player_id)
        assert request.auth.grant.token_id is not None
        expires_at = timezone.now() + timedelta(seconds=body.seconds)
        token = issue_player_token(request.auth.grant.token_id, player.pk, expires_at)
        return PlayerTokenOut(token=token, expires_at=expires_at)

    return await run_in_db_thread(mint)
