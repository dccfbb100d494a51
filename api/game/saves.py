"""Save slots, which load in place."""

from datetime import datetime
from http import HTTPStatus
from typing import Annotated
from uuid import UUID

from ninja import Router, Schema, Status
from pydantic import BeforeValidator, Field

from adventures import access
from adventures.models import Adventure, SaveSlot
from adventures.saves import slots
from api.game.base import GameRequest
from moderation.identity.link_codes import refuse_codes
from prose.cleaning import clean_text
from turns import limits
from turns.database import run_in_db_thread, run_long_work
from turns.models.players import NAME_LENGTH

router = Router(tags=["saves"])

SlotName = Annotated[str, Field(min_length=1, max_length=NAME_LENGTH), BeforeValidator(clean_text)]


class SaveOut(Schema):
    name: str = Field(examples=["Before the storm"])
    saved_at: datetime


class SavesOut(Schema):
    saves: list[SaveOut] = Field(description="The newest first.")


@router.get("/{uuid:adventure_id}/saves", response=SavesOut)
async def list_saves(request: GameRequest, adventure_id: UUID) -> dict[str, list[SaveSlot]]:
    """List the adventure's save slots."""

    def read() -> list[SaveSlot]:
        adventure = access.get_owned_adventure(request.auth, adventure_id)
        return list(adventure.slots.order_by("-pk"))

    return {"saves": await run_in_db_thread(read)}


@router.put("/{uuid:adventure_id}/saves/{slot}", response=SaveOut)
async def save(request: GameRequest, adventure_id: UUID, slot: SlotName) -> SaveSlot:
    """Save the whole adventure under a name, in place of any earlier save of that name."""
    adventure = await run_in_db_thread(_admit, request, adventure_id, slot)
    return await run_long_work(slots.save_slot, adventure, slot)


@router.delete("/{uuid:adventure_id}/saves/{slot}", response={204: None})
async def delete_save(request: GameRequest, adventure_id: UUID, slot: SlotName) -> Status[None]:
    """Delete a save slot."""

    def delete() -> None:
        adventure = access.get_owned_adventure(request.auth, adventure_id)
        slots.discard_slots(adventure.slots.filter(pk=slots.get_slot(adventure, slot).pk))

    await run_in_db_thread(delete)
    return Status(HTTPStatus.NO_CONTENT, None)


@router.post("/{uuid:adventure_id}/saves/{slot}/load", response=SaveOut)
async def load_save(request: GameRequest, adventure_id: UUID, slot: SlotName) -> SaveSlot:
    """Put the adventure back as it was saved. Its id, its players and their tokens stay good."""
    adventure = await run_in_db_thread(_admit, request, adventure_id, slot)
    return await run_long_work(slots.load_slot, adventure, slot)


def _admit(request: GameRequest, adventure_id: UUID, slot: str) -> Adventure:
    adventure = access.get_owned_adventure(request.auth, adventure_id)
    refuse_codes(slot=slot)
    limits.admit_copy(request.auth)
    return adventure
