"""A game's first call, which finds or makes its world and its adventure."""

from typing import Annotated
from uuid import UUID

from ninja import Router
from pydantic import BaseModel, Field

from adventures import named_games
from api.game.base import GameRequest
from moderation.identity.link_codes import refuse_codes
from personas.models.personas import SLUG_LENGTH
from turns.database import run_in_db_thread

router = Router(tags=["authoring"])

GameName = Annotated[str, Field(max_length=SLUG_LENGTH, pattern=r"^[-\w]+$")]


class GameOut(BaseModel):
    world: str = Field(description="Its slug: the game's name, unless another account has that.")
    adventure: UUID


@router.put("/{game}", response=GameOut)
async def open_game(request: GameRequest, game: GameName) -> GameOut:
    """Find or make your world and adventure of this name. Every call gives the same two."""

    def find() -> GameOut:
        refuse_codes(game=game)
        world, adventure = named_games.open_game(request.auth, game)
        return GameOut(world=world.slug, adventure=adventure.pk)

    return await run_in_db_thread(find)
