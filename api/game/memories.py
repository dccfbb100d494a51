"""Tell a character what it observed, ask what it recalls, and count pending jobs."""

from datetime import datetime
from itertools import accumulate
from typing import Annotated
from uuid import UUID

from django.utils import timezone
from ninja import Router
from pydantic import BaseModel, Field, StringConstraints

from adventures import access
from adventures.models import Adventure
from adventures.play.scenes import read_scene
from api.game.base import (
    Body,
    ExternalId,
    GameRequest,
    Moment,
    find_group,
    find_meeting,
    find_player,
    read_meeting,
)
from inference.tokens import count_tokens
from memory.recall.search import Cue, recall
from moderation.identity.link_codes import refuse_codes
from personas import observed_events
from personas.models import Character
from personas.models.personas import SLUG_LENGTH
from personas.observed_events import EVENTS_PER_TRANSACTION, Event, observe
from turns import jobs
from turns.clock import find_local_time
from turns.database import run_in_db_thread, run_side_work
from turns.errors import Invalid, Missing
from turns.models import Turn
from turns.models.log import TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH

EVENTS_LIMIT = 1_000
WITNESSES_LIMIT = 200
# Events times witnesses.
MEMORIES_LIMIT = 10_000
RECALL_LIMIT = 500
DEFAULT_RECALL_LIMIT = 10

router = Router(tags=["memory"])


Words = Annotated[str, StringConstraints(min_length=1, max_length=TURN_TEXT_LIMIT, pattern=r"\S")]
Slug = Annotated[str, Field(max_length=SLUG_LENGTH)]


class EventIn(Body):
    speaker: Annotated[str, Field(max_length=NAME_LENGTH)]
    text: Words
    ref: ExternalId | None = Field(default=None, description="Makes a repeat harmless.")
    at: Moment | None = None


class ObserveIn(Body):
    events: Annotated[list[EventIn], Field(max_length=EVENTS_LIMIT)]
    player_id: ExternalId | None = None
    group: ExternalId | None = None


class ObserveOut(BaseModel):
    stored: int


class WitnessedIn(ObserveIn):
    npcs: Annotated[list[Slug], Field(min_length=1, max_length=WITNESSES_LIMIT)] | None = None
    place: Annotated[str, Field(max_length=NAME_LENGTH, pattern=r"\S")] | None = Field(
        default=None, description="In place of `npcs`: whoever is there, or is in every scene."
    )


class WitnessedOut(ObserveOut):
    npcs: list[str] = Field(description="Those who were named, or were at the place.")


class RecallIn(Body):
    player_id: ExternalId
    query: Words
    group: ExternalId | None = Field(default=None, description="Recall as in that group's chat.")
    limit: Annotated[int, Field(ge=1, le=RECALL_LIMIT)] | None = None
    budget_tokens: Annotated[int, Field(ge=0)] | None = None
    at: Moment | None = Field(default=None, description='What "last week" is counted from.')


class RecalledOut(BaseModel):
    id: int
    text: str
    speaker: str
    ref: str | None
    origin: str
    at: datetime
    score: float
    why: str
    past: bool = Field(description="A later turn has replaced a fact that it states.")


class RecallOut(BaseModel):
    memories: list[RecalledOut]


class UpkeepOut(BaseModel):
    pending: int
    failed: int
    import_percent: int | None = Field(
        default=None, description="Only while an imported chat's memories are being built."
    )


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/observe", response=ObserveOut)
async def observe_events(
    request: GameRequest, adventure_id: UUID, npc: str, body: ObserveIn
) -> ObserveOut:
    """Store things that the NPC saw or heard: with a player, in a group, or else in public."""

    def store() -> int:
        access.get_owned_adventure(request.auth, adventure_id)
        meeting = find_meeting(request, adventure_id, npc, body.player_id, body.group)
        events = _read_events(body)
        return observe(meeting.character, events, player=meeting.player, group=meeting.group)

    run = run_side_work if len(body.events) > EVENTS_PER_TRANSACTION else run_in_db_thread
    return ObserveOut(stored=await run(store))


@router.post("/{uuid:adventure_id}/observe", response=WitnessedOut)
async def observe_together(
    request: GameRequest, adventure_id: UUID, body: WitnessedIn
) -> WitnessedOut:
    """Store things that several NPCs saw or heard. Each is one turn, with all as its witnesses."""

    def store() -> WitnessedOut:
        adventure = access.get_owned_adventure(request.auth, adventure_id)
        place, witnesses = _find_witnesses(adventure, body)
        if len(witnesses) * len(body.events) > MEMORIES_LIMIT:
            most = MEMORIES_LIMIT // len(witnesses)
            raise Invalid("events", f"Give at most {most:,} for {len(witnesses)} witnesses.")
        events = _read_events(body)
        player = find_player(request, adventure, body.player_id) if body.player_id else None
        group = find_group(request, adventure, body.group, player)
        stored = observed_events.observe_together(
            witnesses, events, player=player, group=group, place=place
        )
        return WitnessedOut(stored=stored, npcs=[each.persona.slug for each in witnesses])

    return await (run_side_work if len(body.events) > 1 else run_in_db_thread)(store)


def _read_events(body: ObserveIn) -> list[Event]:
    refuse_codes(events="\n".join(f"{e.speaker}\n{e.text}" for e in body.events))
    return [Event(e.speaker.strip(), e.text, e.ref or "", e.at) for e in body.events]


def _find_witnesses(adventure: Adventure, body: WitnessedIn) -> tuple[str, list[Character]]:
    """Return the place and who is there, in an order that doesn't depend on the request's."""
    if (body.npcs is None) == (body.place is None):
        raise Invalid("npcs", "Give either `npcs` or a `place`.")
    if body.place:
        refuse_codes(place=body.place)
        scene = read_scene(adventure, body.place)
        return scene.place, scene.present
    by_slug = {each.persona.slug: each for each in adventure.cast}
    if unknown := [slug for slug in body.npcs or () if slug not in by_slug]:
        raise Missing(f"This adventure has no character {unknown[0]}.")
    return "", [each for slug, each in by_slug.items() if slug in (body.npcs or ())]


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/recall", response=RecallOut)
async def recall_memories(
    request: GameRequest, adventure_id: UUID, npc: str, body: RecallIn
) -> RecallOut:
    """Rank what the NPC may recall with this player, best first, as its prompts do.

    A world's secrets are left out for anyone but its creator and moderators.
    """
    budget = body.budget_tokens
    limit = body.limit or (DEFAULT_RECALL_LIMIT if budget is None else RECALL_LIMIT)

    def rank() -> list[RecalledOut]:
        meeting = read_meeting(request, adventure_id, npc, body.player_id, body.group)
        player_id = meeting.player.pk if meeting.player else None
        now = find_local_time(body.at or timezone.now(), adventure_id, player_id)
        hits = recall(meeting.scope, Cue(body.query, now=now), limit=limit)
        if any(hit.memory.secret for hit in hits):
            world = access.get_playable_adventure(request.auth, adventure_id).world
            if not access.may_read_secrets(request.auth, world):
                hits = [hit for hit in hits if not hit.memory.secret]
        if budget is not None:
            spent = accumulate(count_tokens(hit.memory.line) for hit in hits)
            hits = hits[: sum(total <= budget for total in spent)]
        turns = Turn.objects.filter(pk__in=[hit.memory.turn_id for hit in hits])
        refs: dict[int | None, str] = dict(turns.values_list("pk", "ref"))
        return [
            RecalledOut(
                **hit.memory._asdict(),
                ref=refs.get(hit.memory.turn_id) or None,
                score=hit.score,
                why=hit.why,
                past=hit.past,
            )
            for hit in hits
        ]

    return RecallOut(memories=await run_in_db_thread(rank))


@router.get("/{uuid:adventure_id}/upkeep", response=UpkeepOut, exclude_none=True)
async def count_upkeep(request: GameRequest, adventure_id: UUID) -> UpkeepOut:
    """Count the jobs that are unfinished, and those that have been given up."""

    def count() -> UpkeepOut:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        return UpkeepOut(**jobs.count_jobs(adventure.pk), import_percent=adventure.import_percent)

    return await run_in_db_thread(count)
