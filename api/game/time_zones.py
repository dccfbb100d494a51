"""Set the time zone in which characters tell a player the time."""

from typing import Annotated
from uuid import UUID

from ninja import Router
from pydantic import BaseModel, Field

from api.game.base import ExternalId, GameRequest, PlayerIn, enter
from turns import players
from turns.database import run_in_db_thread
from turns.errors import Invalid
from turns.time_zones import TIME_ZONE_LENGTH, UNKNOWN_ZONE, is_time_zone

router = Router(tags=["players"])


class TimeZoneIn(PlayerIn):
    time_zone: Annotated[str, Field(max_length=TIME_ZONE_LENGTH)] = Field(
        description="An IANA name, such as Europe/Berlin. Empty is UTC."
    )


class TimeZoneOut(BaseModel):
    time_zone: str


@router.put("/{uuid:adventure_id}/time-zone", response=TimeZoneOut)
async def put_time_zone(
    request: GameRequest, adventure_id: UUID, body: TimeZoneIn, player_id: ExternalId | None = None
) -> TimeZoneOut:
    """Set a player's time zone. It matters in a world that runs on the real calendar."""
    if body.time_zone and not is_time_zone(body.time_zone):
        raise Invalid("time_zone", UNKNOWN_ZONE)

    def put() -> None:
        _, player = enter(request, adventure_id, body.player_id or player_id)
        players.set_time_zone(player, body.time_zone)

    await run_in_db_thread(put)
    return TimeZoneOut(time_zone=body.time_zone)
