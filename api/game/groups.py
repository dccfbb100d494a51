"""Group chats: several players and one or more characters around one transcript."""

from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from django.http import HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404
from ninja import Router, Status
from pydantic import BaseModel, Field

from adventures.group_chats import membership, message_send
from adventures.group_chats.membership import CHARACTERS_LIMIT, PLAYERS_LIMIT
from adventures.models import Adventure
from adventures.play.turn import start_turn
from api.game.base import (
    OWN_PLAYER,
    Body,
    ExternalId,
    GameRequest,
    PlayerIn,
    RequestId,
    enter,
    enter_to_read,
    find_player,
)
from api.game.replies import REPLY_RESPONSES, RequestNoteOut, deliver, list_notes
from moderation.identity.link_codes import refuse_codes
from personas.models import GroupChat
from personas.models.personas import SLUG_LENGTH
from turns.database import run_in_db_thread
from turns.models.players import NAME_LENGTH
from turns.replies.request_ids import Accepted

router = Router(tags=["groups"])

Slug = Annotated[str, Field(min_length=1, max_length=SLUG_LENGTH)]


class GroupIn(Body):
    npcs: Annotated[list[Slug], Field(min_length=1, max_length=CHARACTERS_LIMIT)] = Field(
        examples=[["marta", "ode"]]
    )
    name: Annotated[str, Field(max_length=NAME_LENGTH)] = Field(
        default="", description="By default, the names of its characters."
    )
    members: Annotated[list[int], Field(max_length=PLAYERS_LIMIT)] = Field(
        default=[], description="Others to take in, by their `id` among the adventure's members."
    )
    player_ids: Annotated[list[ExternalId], Field(max_length=PLAYERS_LIMIT)] = Field(
        default=[], description="Others to take in, by the ids that a game gives them."
    )
    player_id: ExternalId | None = None


class GroupLineIn(Body):
    text: str = Field(examples=["Marta, who has the key?"])
    to: Slug | None = Field(default=None, description="The NPC who is to answer.")
    default_to: Slug | None = Field(
        default=None, description="Who answers a line with no `to` that speaks to nobody by name."
    )
    request_id: RequestId | None = None
    player_id: ExternalId | None = None


class GroupPlayerOut(BaseModel):
    id: int
    name: str


class GroupNpcOut(BaseModel):
    slug: str
    name: str


class GroupOut(BaseModel):
    id: str = Field(description="Also what `chat`, `observe` and `recall` take as `group`.")
    name: str
    conversation: int
    players: list[GroupPlayerOut]
    npcs: list[GroupNpcOut]


class GroupsOut(BaseModel):
    groups: list[GroupOut]


class UnansweredOut(BaseModel):
    """The line is stored, and nobody answers it."""

    action_id: int
    conversation: int
    notes: list[RequestNoteOut] = []


@router.get("/{uuid:adventure_id}/groups", response=GroupsOut)
async def list_groups(
    request: GameRequest, adventure_id: UUID, player_id: ExternalId | None = None
) -> GroupsOut:
    """The group chats that the player is in."""

    def read() -> GroupsOut:
        _, player = enter_to_read(request, adventure_id, player_id)
        return GroupsOut(groups=list(map(_describe, membership.get_chats(player))))

    return await run_in_db_thread(read)


@router.post("/{uuid:adventure_id}/groups", response={201: GroupOut})
async def make_group(request: GameRequest, adventure_id: UUID, body: GroupIn) -> Status[GroupOut]:
    """Start a group chat. Whoever makes it is in it, and only those in it can read it."""

    def make() -> GroupOut:
        adventure, maker = enter(request, adventure_id, body.player_id)
        refuse_codes(name=body.name)
        others = membership.find_members(adventure, body.members)
        others += [find_player(request, adventure, each) for each in body.player_ids]
        chat = membership.make_chat(adventure, maker, others, body.npcs, body.name)
        return _describe(membership.get_chats(maker).get(pk=chat.pk))

    return Status(HTTPStatus.CREATED, await run_in_db_thread(make))


@router.get("/{uuid:adventure_id}/groups/{word:group}", response=GroupOut)
async def get_group(
    request: GameRequest, adventure_id: UUID, group: str, player_id: ExternalId | None = None
) -> GroupOut:
    """One group chat. Its `conversation` is what turns, undo, redo and retry take."""

    def read() -> GroupOut:
        _, player = enter_to_read(request, adventure_id, player_id)
        return _describe(get_object_or_404(membership.get_chats(player), group__external_id=group))

    return await run_in_db_thread(read)


@router.post(
    "/{uuid:adventure_id}/groups/{word:group}/lines",
    response={**REPLY_RESPONSES, 201: UnansweredOut},
)
async def say_in_group(
    request: GameRequest, adventure_id: UUID, group: str, body: GroupLineIn
) -> HttpResponseBase:
    """Say something to the group.

    An NPC answers if `to` or the text names it. Otherwise the one with most reason does: always
    if the group has one player, and else after a question to the room, or now and then. That reply
    comes as it does from `actions`. A line that nobody answers gets 201, however it was sent.
    """

    def accept() -> tuple[Adventure, Accepted]:
        adventure, player = enter(request, adventure_id, body.player_id)
        chat = membership.get_chat(player, group)
        refuse_codes(text=body.text)
        return adventure, message_send.submit_line(
            adventure,
            chat,
            player,
            body.text,
            to=body.to,
            default_to=body.default_to,
            request_id=body.request_id,
        )

    line, live = await start_turn(accept)
    if live.attempt is not None or await run_in_db_thread(line.replies.exists):
        return await deliver(request, live)
    notes = await run_in_db_thread(list_notes, line.pk) if line.may_have_commands else []
    stored = UnansweredOut(action_id=line.pk, conversation=line.conversation_id, notes=notes)
    return JsonResponse(stored.model_dump(), status=HTTPStatus.CREATED)


@router.post("/{uuid:adventure_id}/groups/{word:group}/leave", response={204: None})
async def leave_group(
    request: GameRequest,
    adventure_id: UUID,
    group: str,
    body: PlayerIn = OWN_PLAYER,
    player_id: ExternalId | None = None,
) -> Status[None]:
    """Leave a group chat. What the player said stays for the others."""

    def leave() -> None:
        _, player = enter_to_read(request, adventure_id, body.player_id or player_id)
        membership.leave_chat(membership.get_chat(player, group), player)

    await run_in_db_thread(leave)
    return Status(HTTPStatus.NO_CONTENT, None)


def _describe(chat: GroupChat) -> GroupOut:
    personas = [character.persona for character in chat.characters.all()]
    return GroupOut(
        id=chat.group.external_id,
        name=chat.name,
        conversation=chat.conversation_id,
        players=[GroupPlayerOut(id=each.pk, name=str(each)) for each in chat.group.members.all()],
        npcs=[GroupNpcOut(slug=each.slug, name=each.name) for each in personas],
    )
