"""Who plays an adventure together, and the links that bring them in."""

from datetime import datetime
from http import HTTPStatus
from uuid import UUID

from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Router, Status
from pydantic import BaseModel, Field

from adventures import access
from adventures.sharing import membership
from api.game.base import GameRequest
from turns.database import run_in_db_thread

router = Router(tags=["sharing"])


class MemberOut(BaseModel):
    id: int
    name: str
    is_owner: bool
    is_you: bool


class MembersOut(BaseModel):
    members: list[MemberOut]
    is_owner: bool = Field(description="Whether the caller is.")


class GuestLinkOut(BaseModel):
    url: str = Field(description="Shown only this once.")
    expires_at: datetime


@router.get("/{uuid:adventure_id}/members", response=MembersOut)
async def list_members(request: GameRequest, adventure_id: UUID) -> MembersOut:
    """The owner and the guests. Players whom a game names aren't members."""

    def describe() -> MembersOut:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        you = access.get_reading_player(request.auth, adventure)
        members = [
            MemberOut(
                id=player.pk,
                name=membership.name_member(player),
                is_owner=player.user_id == adventure.owner_id,
                is_you=player == you,
            )
            for player in membership.get_members(adventure)
        ]
        return MembersOut(members=members, is_owner=access.is_owner(request.auth, adventure))

    return await run_in_db_thread(describe)


@router.delete("/{uuid:adventure_id}/members/{int:member_id}", response={204: None})
async def remove_member(request: GameRequest, adventure_id: UUID, member_id: int) -> Status[None]:
    """Leave, or as the owner remove a guest. Removing one also revokes every invitation."""

    def remove() -> None:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        member = get_object_or_404(membership.get_members(adventure), pk=member_id)
        if member.user_id == request.auth.pk and request.auth.grant.player_id is None:
            membership.leave(adventure, member)
        else:
            access.require_managing_owner(request.auth, adventure)
            membership.remove(adventure, member)

    await run_in_db_thread(remove)
    return Status(HTTPStatus.NO_CONTENT, None)


@router.post("/{uuid:adventure_id}/invitations", response=GuestLinkOut)
async def invite_guests(request: GameRequest, adventure_id: UUID) -> GuestLinkOut:
    """Make a link by which any number of friends can join, for seven days."""

    def invite() -> GuestLinkOut:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        access.require_managing_owner(request.auth, adventure)
        link, secret = membership.invite(adventure)
        url = request.build_absolute_uri(reverse("join-adventure", args=[secret]))
        return GuestLinkOut(url=url, expires_at=link.expires_at)

    return await run_in_db_thread(invite)


@router.delete("/{uuid:adventure_id}/invitations", response={204: None})
async def revoke_invitations(request: GameRequest, adventure_id: UUID) -> Status[None]:
    """Make every link stop working. Those who have joined stay."""

    def revoke() -> None:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        access.require_managing_owner(request.auth, adventure)
        membership.revoke_links(adventure)

    await run_in_db_thread(revoke)
    return Status(HTTPStatus.NO_CONTENT, None)
