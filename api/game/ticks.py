"""Letting a game drive a character's executive."""

from functools import partial
from typing import Annotated, Literal
from uuid import UUID

from ninja import Router
from pydantic import BaseModel, Field

from adventures import access, character_ticks
from adventures.models import Adventure
from api.game.base import ExternalId, GameRequest, Moment, find_player
from api.game.cues import CuesIn
from api.game.replies import ActionOut
from personas.cast import get_character
from personas.executive.ticks import Outcome
from turns.database import run_in_db_thread

ELAPSED_LIMIT_SECONDS = 366 * 24 * 3600

router = Router(tags=["characters"])


class TickIn(CuesIn):
    player_id: ExternalId | None = Field(default=None, description="The player at hand, if any.")
    elapsed_seconds: Annotated[float, Field(ge=0, le=ELAPSED_LIMIT_SECONDS, strict=True)] | None = (
        Field(default=None, description="Advances the NPC's clock, on top of real time.")
    )
    at: Moment | None = Field(default=None, description="When a line is said. By default, now.")


class TickOut(BaseModel):
    activity: Literal["conversation", "reading", "visiting", "idle"]
    musing: bool = Field(description="It is lost in thought, and quiet for this cycle.")
    text: str | None = None
    emote: str | None = None
    action: str | None = None
    target: str | None = None
    actions: list[ActionOut] = []
    warnings: list[str] = []
    turn_id: int | None = None
    conversation: int | None = None


NOBODY_AT_HAND = TickIn()


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/tick", response=TickOut)
async def tick(
    request: GameRequest, adventure_id: UUID, npc: str, body: TickIn = NOBODY_AT_HAND
) -> dict[str, object]:
    """Run one step of the NPC's executive. It may say something, or take its leave."""

    def step() -> tuple[Adventure, Outcome]:
        adventure = access.get_owned_adventure(request.auth, adventure_id)
        character = get_character(adventure.pk, npc)
        body.require_usable()
        player = find_player(request, adventure, body.player_id) if body.player_id else None
        elapsed = body.elapsed_seconds or 0
        return adventure, character_ticks.tick(
            adventure, character, player, elapsed_seconds=elapsed
        )

    adventure, outcome = await run_in_db_thread(step)
    answer: dict[str, object] = {"activity": outcome.activity, "musing": outcome.musing}
    speak = partial(character_ticks.speak_unprompted, adventure, cues=body.cues, at=body.at)
    if line := outcome.floor and await speak(outcome.floor):
        answer |= {"text": line.text, "emote": line.emote, "action": line.action}
        answer |= {"target": line.target or None, "actions": line.actions}
        answer |= {"warnings": line.action_warnings}
        answer |= {"turn_id": line.pk, "conversation": line.conversation_id}
    return answer
