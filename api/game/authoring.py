"""Setting up a world's cast from a game."""

from typing import Annotated

from django.shortcuts import get_object_or_404
from ninja import Router, Schema
from pydantic import AfterValidator, Field

from adventures import access
from api.game.base import Body, GameRequest
from moderation.identity.link_codes import refuse_codes_within
from personas import authoring
from personas.models import Persona
from personas.models.personas import TRAIT_LENGTH
from turns.database import run_in_db_thread

router = Router(tags=["authoring"])


def join_lines(lines: str | list[str]) -> str:
    return lines if isinstance(lines, str) else "\n".join(lines)


Lines = Annotated[str | Annotated[list[str], Field(fail_fast=True)], AfterValidator(join_lines)]


class PersonaIn(Body):
    archetype: Annotated[str, Field(min_length=1)]
    name: str | None = None
    attachment_style: str | None = None
    stubbornness: Annotated[float, Field(ge=0, le=1)] | None = None
    tone: str | None = None
    description: str | None = None
    discretion: Annotated[float, Field(ge=0, le=1)] | None = None
    example_lines: Lines | None = None
    greeting: str | None = None
    goals: Lines | None = None
    private_knowledge: Lines | None = None
    gossip: Lines | None = None
    never_say: Lines | None = None
    fallback_line: str | None = None
    place: str | None = None
    pinned: bool | None = None


class PersonaOut(Schema):
    slug: str
    name: str
    archetype: str
    attachment_style: str
    stubbornness: float
    tone: str
    description: str
    discretion: float
    example_lines: str
    greeting: str
    goals: str
    private_knowledge: str
    gossip: str
    never_say: str
    fallback_line: str
    place: str
    pinned: bool
    locked: bool


class LinkIn(Body):
    relationship: Annotated[str, Field(max_length=TRAIT_LENGTH)]
    leak_chance: Annotated[float, Field(ge=0, le=1)]
    mutual: bool = Field(default=False, description="Set the link back, too.")


@router.put("/{word:world}/npcs/{npc}/persona", response=PersonaOut)
async def put_persona(request: GameRequest, world: str, npc: str, body: PersonaIn) -> Persona:
    """Create a persona or replace these fields, keep the others, and lock it."""

    def put() -> Persona:
        found = get_object_or_404(access.get_editable_worlds(request.auth), slug=world)
        traits = body.model_dump(exclude_none=True)
        refuse_codes_within(traits)
        return authoring.lock_persona(found.pk, npc, traits, by=request.auth)

    return await run_in_db_thread(put)


@router.put("/{word:world}/links/{word:teller}/{word:hearer}", response=LinkIn)
async def put_link(
    request: GameRequest, world: str, teller: str, hearer: str, body: LinkIn
) -> LinkIn:
    """Set how likely one persona is to tell another what it learns."""

    def put() -> None:
        found = get_object_or_404(access.get_editable_worlds(request.auth), slug=world)
        refuse_codes_within(body.model_dump())
        authoring.link_personas(found.pk, teller, hearer, **body.model_dump())

    await run_in_db_thread(put)
    return body
