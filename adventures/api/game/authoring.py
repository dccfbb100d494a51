"""Setting up a world's cast from a game."""

from typing import Annotated

from django.shortcuts import get_object_or_404
from ninja import Router, Schema
from pydantic import Field

from adventures import access
from adventures.api.game.schemas import Body, GameRequest
from personas import authoring
from personas.models import Persona
from turns.database import run_unit

router = Router(tags=["authoring"])


class PersonaIn(Body):
    archetype: Annotated[str, Field(min_length=1)]
    name: str | None = None
    attachment_style: str | None = None
    stubbornness: Annotated[float, Field(ge=0, le=1)] | None = None
    tone: str | None = None
    description: str | None = None


class PersonaOut(Schema):
    slug: str
    name: str
    archetype: str
    attachment_style: str
    stubbornness: float
    tone: str
    description: str
    locked: bool


@router.put("/{word:world}/npcs/{npc}/persona", response=PersonaOut)
async def put_persona(request: GameRequest, world: str, npc: str, body: PersonaIn) -> Persona:
    """Create a persona or replace these fields, keep the others, and lock it."""

    def put() -> Persona:
        found = get_object_or_404(access.get_editable_worlds(request.auth), slug=world)
        traits = body.model_dump(exclude_none=True)
        return authoring.lock_persona(found.pk, npc, traits, by=request.auth)

    return await run_unit(put)
