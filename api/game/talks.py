"""Have two characters talk to each other."""

from typing import Annotated
from uuid import UUID

from django.http import HttpResponseBase
from ninja import Router
from pydantic import Field

from adventures import access
from adventures.models import Adventure
from adventures.play.character_talks import DEFAULT_LINES, MOST_LINES, TalkRequest, submit_talk
from adventures.play.turn import start_turn
from api.game.base import ExternalId, GameRequest, PlayerIn, RequestId, enter
from api.game.replies import Acknowledgement, LineOut, ReplyOut, deliver
from personas.models.personas import SLUG_LENGTH
from turns.replies.request_ids import Accepted

router = Router(tags=["characters"])


class TalkIn(PlayerIn):
    to: Annotated[str, Field(max_length=SLUG_LENGTH, pattern=r"^[-\w]+$")] = Field(
        description="The slug of the NPC who answers."
    )
    lines: Annotated[int, Field(ge=1, le=MOST_LINES, strict=True)] | None = Field(
        default=None,
        description=f"In all, each a model call. By default {DEFAULT_LINES}.",
    )
    request_id: RequestId | None = None


class TalkOut(ReplyOut):
    turns: list[LineOut] = Field(description="Every line, in order.")


@router.post(
    "/{uuid:adventure_id}/npcs/{word:npc}/talk", response={200: TalkOut, 202: Acknowledgement}
)
async def talk(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    body: TalkIn,
    player_id: ExternalId | None = None,
) -> HttpResponseBase:
    """Have the NPC start a talk with another at the same place. Each speaks from its own mind.

    In the story's scene the players overhear it. It streams as `actions` does.
    """

    def accept() -> tuple[Adventure, Accepted]:
        adventure, player = enter(request, adventure_id, body.player_id or player_id)
        asked = TalkRequest(npc, body.to, body.lines or DEFAULT_LINES, body.request_id)
        is_owner = access.is_owner(request.auth, adventure)
        return adventure, submit_talk(adventure, player, asked, may_be_offstage=is_owner)

    _, live = await start_turn(accept)
    return await deliver(request, live, reshape=_list_turns)


def _list_turns(reply: ReplyOut) -> TalkOut:
    fields = reply.model_dump()
    return TalkOut(**fields, turns=[*reply.before, LineOut(**fields)])
