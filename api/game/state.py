"""Reading the game state, and correcting it by hand."""

from typing import Annotated, Any
from uuid import UUID

from ninja import Router
from pydantic import BaseModel, Field, StrictBool

from adventures import access
from adventures.models import Adventure
from adventures.sharing.membership import require_free_name
from adventures.state import selectors, services
from adventures.state.definition import Definition
from adventures.state.values import Name, Number, Shared, Sheet, Status, Text, list_changes
from api.game.base import Body, ExternalId, GameRequest, enter, enter_to_read
from moderation.identity.link_codes import refuse_codes_within
from turns.database import run_in_db_thread
from turns.models import Player

router = Router(tags=["state"])

# Failing fast, since an error costs far more than the item that it is about.
CHANGES: Any = Field(default={}, fail_fast=True)


class StateOut(Shared, Sheet):
    definition: Definition = Field(description="The starting values, bounds, choices and dice.")


class StatePatch(Body):
    """A merge patch: what is left out stays, and null or a count of 0 removes."""

    name: Text | None = None
    class_: Text | None = Field(default=None, alias="class")
    location: Text | None = None
    stats: dict[Name, Number | None] = CHANGES
    skills: dict[Name, Number | None] = CHANGES
    inventory: dict[Name, Annotated[Number, Field(ge=0)] | None] = CHANGES
    quests: dict[Name, Status | None] = CHANGES
    fields: dict[Name, StrictBool | Number | Text | None] = CHANGES
    definition: Any = Field(default=None, exclude=True, description="Ignored.")
    player_id: ExternalId | None = Field(default=None, exclude=True)


@router.get("/{uuid:adventure_id}/state", response=StateOut, by_alias=True)
async def read_state(
    request: GameRequest, adventure_id: UUID, player_id: ExternalId | None = None
) -> BaseModel:
    """The shared state and one player's sheet, as one object."""
    return await run_in_db_thread(
        lambda: _describe(*enter_to_read(request, adventure_id, player_id))
    )


@router.patch("/{uuid:adventure_id}/state", response=StateOut, by_alias=True)
async def correct_state(
    request: GameRequest, adventure_id: UUID, body: StatePatch, player_id: ExternalId | None = None
) -> BaseModel:
    """Make all of these changes or none. They count while the story's last turn does."""

    def correct() -> StateOut:
        adventure, player = enter(request, adventure_id, body.player_id or player_id)
        refuse_codes_within(body.model_dump(by_alias=True))
        if body.name and adventure.guests.exists():
            _require_own_name(adventure, player, body.name)
        changes = list_changes(body.model_dump(exclude_unset=True, by_alias=True))
        sheet_only = not access.is_owner(request.auth, adventure)
        services.correct_state(adventure, player, changes, sheet_only=sheet_only)
        return _describe(adventure, player)

    return await run_in_db_thread(correct)


def _require_own_name(adventure: Adventure, player: Player, name: str) -> None:
    """The narrator knows players by their sheets, so none may take another's name there."""
    if name != selectors.get_name(player, selectors.get_sheet(adventure, player.pk)):
        require_free_name(adventure, player, name)


def _describe(adventure: Adventure, player: Player) -> StateOut:
    state = selectors.get_state(adventure, player)
    joined = {
        "name": selectors.get_name(player, state.sheet),
        "fields": state.shared.fields | state.sheet.fields,
        "definition": selectors.get_definition(adventure),
    }
    return StateOut.model_validate(dict(state.shared) | dict(state.sheet) | joined)
