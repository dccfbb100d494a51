"""Link a game's player id to an account, unlink it, or erase the player."""

from datetime import datetime
from http import HTTPStatus
from uuid import UUID

from django.http import HttpResponseBase
from ninja import Router, Status
from pydantic import BaseModel, Field

from accounts.models import User
from adventures import access
from adventures.models import Adventure
from api.game.base import ExternalId, GameRequest, find_player
from api.game.replies import ReplyOut, deliver_ready
from moderation.erasure import services
from moderation.identity import account_links, link_codes
from personas.cast import get_character
from personas.conversations import get_conversation
from turns import players
from turns.database import run_in_db_thread, run_long_work, run_side_work
from turns.errors import Forbidden, Missing
from turns.models import Player

router = Router(tags=["players"])


class LinkCodeOut(BaseModel):
    code: str = Field(examples=["HSY-7KQ4-M9XD"])
    expires_at: datetime


class LinkedIdOut(BaseModel):
    player_id: str


class LinkedIdsOut(BaseModel):
    links: list[LinkedIdOut]


class UnlinkedOut(BaseModel):
    detail: str = Field(description="What stays.")


@router.post("/{uuid:adventure_id}/link-codes", response=LinkCodeOut)
async def issue_link_code(request: GameRequest, adventure_id: UUID) -> LinkCodeOut:
    """Get a code to send in a private chat from a game, which links that id to your account.

    It works once, within ten minutes, and replaces your last one.
    """
    code, expires_at = await run_in_db_thread(
        lambda: link_codes.issue_code(_find_own_player(request, adventure_id))
    )
    return LinkCodeOut(code=code, expires_at=expires_at)


@router.get("/{uuid:adventure_id}/links", response=LinkedIdsOut)
async def list_linked_ids(request: GameRequest, adventure_id: UUID) -> LinkedIdsOut:
    """List the ids that are linked to your account."""
    ids = await run_in_db_thread(
        lambda: account_links.list_links(_find_own_player(request, adventure_id))
    )
    return LinkedIdsOut(links=[LinkedIdOut(player_id=each) for each in ids])


@router.delete("/{uuid:adventure_id}/links/{any:player_id}", response=UnlinkedOut)
async def unlink_id(request: GameRequest, adventure_id: UUID, player_id: ExternalId) -> UnlinkedOut:
    """Make a linked id a stranger. What it said until now stays with your account."""
    await run_long_work(
        lambda: account_links.unlink(_find_own_player(request, adventure_id), player_id)
    )
    return UnlinkedOut(detail=account_links.UNLINKED)


@router.delete("/{uuid:adventure_id}/players/{any:player_id}", response={204: None})
async def erase_player(
    request: GameRequest, adventure_id: UUID, player_id: ExternalId
) -> Status[None]:
    """Erase a player from every mind, for good. A linked id takes the whole person with it."""

    def erase() -> None:
        adventure = _get_erasable(request.auth, adventure_id)
        if (player := players.get_named(adventure.pk, player_id).first()) is None:
            raise Missing("This adventure has no player with that id.")
        services.erase_player(player, by=request.auth)

    await run_long_work(erase)
    return Status(HTTPStatus.NO_CONTENT, None)


def _get_erasable(user: User, adventure_id: UUID) -> Adventure:
    if overseen := access.get_overseen_adventures(user).filter(pk=adventure_id).first():
        return overseen
    adventure = access.get_playable_adventure(user, adventure_id)
    access.require_managing_owner(user, adventure)
    return adventure


def _find_own_player(request: GameRequest, adventure_id: UUID) -> Player:
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    if request.auth.grant.player_id is not None:
        raise Forbidden("Links belong to an account, and a player token has none.")
    return access.get_acting_player(request.auth, adventure)


async def confirm_link(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    *,
    text: str,
    player_id: str | None,
    group: str | None,
    situation: str | None,
) -> HttpResponseBase | None:
    """Redeem a link code in a chat message and answer with no model. None if it has no code."""
    if not (link_codes.find_codes(text) or link_codes.find_codes(situation)):
        return None

    def link() -> ReplyOut:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        link_codes.refuse_codes(text=text if group else None, situation=situation)
        character = get_character(adventure.pk, npc)
        player = account_links.redeem_code(find_player(request, adventure, player_id), text)
        return ReplyOut(
            turn_id=None,
            speaker=character.persona.name,
            npc=character.persona.slug,
            text=account_links.LINKED,
            conversation=get_conversation(character, player).pk,
        )

    return deliver_ready(request, await run_side_work(link))
