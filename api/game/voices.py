"""Have a character speak with no line from the player, mute one, or start a fresh scene."""

from uuid import UUID

from django.http import Http404, HttpResponseBase
from ninja import Router
from pydantic import BaseModel, Field

from adventures import access
from adventures.group_chats import membership
from adventures.models import Adventure
from adventures.play import calling_on
from adventures.play.turn import start_turn
from api.game.base import (
    OWN_PLAYER,
    ExternalId,
    GameRequest,
    PlayerIn,
    RequestId,
    enter,
    enter_to_read,
)
from api.game.groups import Slug
from api.game.npcs import ChatOut, describe_chat
from api.game.replies import REPLY_RESPONSES, deliver
from personas import muting
from personas.cast import get_character
from personas.conversations import get_conversation
from personas.dialogue import fresh_scenes
from turns import limits
from turns.database import run_in_db_thread
from turns.replies.request_ids import Accepted

router = Router(tags=["characters"])


class ContinueIn(PlayerIn):
    request_id: RequestId | None = None


class GroupContinueIn(ContinueIn):
    to: Slug | None = Field(default=None, description="By default, whoever has most reason to.")


class MuteIn(PlayerIn):
    muted: bool = Field(default=True, description="False unmutes.")
    conversation: int | None = Field(default=None, description="The story, unless given.")


class MutedOut(BaseModel):
    muted: list[str] = Field(description="The slugs of all who are muted in that conversation.")


JUST_CONTINUE = ContinueIn()
ANYONE_CONTINUES = GroupContinueIn()
IN_THE_STORY = MuteIn()


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/continue", response=REPLY_RESPONSES)
async def continue_chat(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    body: ContinueIn = JUST_CONTINUE,
    player_id: ExternalId | None = None,
) -> HttpResponseBase:
    """Have the NPC go on in a private chat. It streams as `actions` does."""

    def accept() -> tuple[Adventure, Accepted]:
        adventure, player = enter(request, adventure_id, body.player_id or player_id)
        character = get_character(adventure.pk, npc)
        chat = get_conversation(character, player)
        return adventure, calling_on.call_on(chat, character, player, request_id=body.request_id)

    _, live = await start_turn(accept)
    return await deliver(request, live)


@router.post(
    "/{uuid:adventure_id}/groups/{word:group}/continue", response=REPLY_RESPONSES, tags=["groups"]
)
async def continue_group(
    request: GameRequest,
    adventure_id: UUID,
    group: str,
    body: GroupContinueIn = ANYONE_CONTINUES,
    player_id: ExternalId | None = None,
) -> HttpResponseBase:
    """Call on one of a group's NPCs to speak. It streams as `actions` does."""

    def accept() -> tuple[Adventure, Accepted]:
        adventure, player = enter(request, adventure_id, body.player_id or player_id)
        chat = membership.get_chat(player, group).conversation
        return adventure, calling_on.continue_group(
            chat, player, to=body.to, request_id=body.request_id
        )

    _, live = await start_turn(accept)
    return await deliver(request, live)


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/scenes", response=ChatOut)
async def start_scene(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    body: PlayerIn = OWN_PLAYER,
    player_id: ExternalId | None = None,
) -> ChatOut:
    """Start a fresh scene in a private chat. The NPC remembers the earlier ones.

    It opens with the NPC's greeting, and `chat` goes on in it. Asking again before the player has
    spoken changes nothing.
    """

    def start() -> ChatOut:
        adventure, player = enter(request, adventure_id, body.player_id or player_id)
        character = get_character(adventure.pk, npc)
        limits.admit_line(player)
        return describe_chat(fresh_scenes.start_scene(character, player))

    return await run_in_db_thread(start)


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/mute", response=MutedOut)
async def mute(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    body: MuteIn = IN_THE_STORY,
    player_id: ExternalId | None = None,
) -> MutedOut:
    """Mute the NPC in one conversation, or unmute it.

    It still hears everything, and speaks only when it is spoken to by name or called on.
    """

    def change() -> MutedOut:
        adventure, player = enter_to_read(request, adventure_id, body.player_id or player_id)
        conversation = adventure.get_conversation(body.conversation)
        if conversation.audience not in access.list_audiences(request.auth, player):
            raise Http404
        character = get_character(adventure.pk, npc)
        changed = muting.set_muted(conversation, character, muted=body.muted)
        return MutedOut(muted=changed.muted_slugs)

    return await run_in_db_thread(change)
