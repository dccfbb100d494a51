"""Chat with a character outside the story, and read or set its place, mood and trust."""

from dataclasses import replace
from functools import partial
from typing import Annotated
from uuid import UUID

from django.http import HttpResponseBase
from ninja import Router
from pydantic import BaseModel, Field

from adventures import access
from adventures.models import Adventure
from adventures.play.turn import start_turn
from adventures.report_holds import HELD
from api.game.base import (
    OWN_PLAYER,
    Body,
    ExternalId,
    GameRequest,
    Moment,
    PlayerIn,
    RequestId,
    enter_to_read,
    find_group,
    find_player,
)
from api.game.cues import CuesIn
from api.game.identity import confirm_link
from api.game.replies import REPLY_RESPONSES, ReplyOut, answer_in_time, deliver, list_notes
from inference.interface import Failure
from moderation.identity.link_codes import refuse_codes
from personas import cast, feelings
from personas.conversations import Meeting
from personas.dialogue import chat_messages, fresh_scenes
from personas.dialogue.reply_inputs import ReplyOptions
from personas.dialogue.reply_writer import get_fallback_line
from personas.models import Character
from personas.models.characters import MOOD_LENGTH
from turns.audience import EVERYONE
from turns.database import run_in_db_thread
from turns.errors import Unavailable
from turns.models import Conversation, Player, Turn
from turns.models.players import NAME_LENGTH
from turns.replies.attempts import INTERRUPTED, ReplyFailed
from turns.replies.request_ids import Accepted

MAX_TOKENS_LIMIT = 16_000
TIMEOUT_LIMIT_MS = 600_000
# The failures that get the persona's fallback line. The caller must fix any other.
_COVERED_FAILURES = {*Failure, INTERRUPTED, HELD}

router = Router(tags=["characters"])


class ChatIn(CuesIn):
    text: str
    # Required, or a game that forgot it would pour all of its players into one private chat.
    player_id: ExternalId | None = Field(description="Null is the caller's own player.")
    group: ExternalId | None = None
    max_tokens: Annotated[int, Field(ge=1, le=MAX_TOKENS_LIMIT)] | None = None
    timeout_ms: Annotated[int, Field(ge=1, le=TIMEOUT_LIMIT_MS)] | None = None
    strict: bool = Field(default=False, description="Answer 503 rather than a holding line.")
    request_id: RequestId | None = None
    at: Moment | None = Field(default=None, description="When it is said. By default, now.")

    @property
    def cues(self) -> ReplyOptions:
        seconds = self.timeout_ms and self.timeout_ms / 1000
        return replace(super().cues, max_tokens=self.max_tokens, timeout_seconds=seconds)


class NpcIn(Body):
    place: Annotated[str, Field(max_length=NAME_LENGTH)] | None = Field(
        default=None, description="Null or empty puts the NPC in every scene."
    )
    mood: Annotated[str, Field(min_length=1, max_length=MOOD_LENGTH)] | None = None
    trust: Annotated[float, Field(ge=-1, le=1)] | None = None
    player_id: ExternalId | None = None


class NpcOut(BaseModel):
    slug: str
    name: str
    place: str
    mood: str
    trust: float = Field(description="In that player, from -1 to 1.")


class GreetingOut(BaseModel):
    turn_id: int = Field(description="What `choose` takes, to open with this one.")
    text: str
    chosen: bool


class ChatOut(BaseModel):
    conversation: int
    greetings: list[GreetingOut] = Field(
        default=[], description="What the scene can open with, until the player has answered."
    )


def describe_chat(conversation: Conversation) -> ChatOut:
    greetings = [
        GreetingOut(turn_id=each.pk, text=each.text, chosen=each.active)
        for each in fresh_scenes.list_greetings(conversation)
    ]
    return ChatOut(conversation=conversation.pk, greetings=greetings)


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/chat", response=REPLY_RESPONSES)
async def chat(
    request: GameRequest, adventure_id: UUID, npc: str, body: ChatIn
) -> HttpResponseBase:
    """Say something to an NPC, in private or in a group. It streams as `actions` does."""
    said = body.model_dump(include={"text", "player_id", "group", "situation"})
    if confirmation := await confirm_link(request, adventure_id, npc, **said):
        return confirmation

    def accept() -> tuple[Adventure, Accepted]:
        adventure, player = access.get_adventure_and_player(
            request.auth, adventure_id, body.player_id
        )
        character = cast.get_character(adventure.pk, npc)
        body.require_usable()
        player = player or find_player(request, adventure, body.player_id)
        group = find_group(request, adventure, body.group, player)
        return adventure, chat_messages.submit_line(
            Meeting(character, player, group),
            player,
            body.text,
            cues=body.cues,
            request_id=body.request_id,
            greets=adventure.is_chat_with(character),
            at=body.at,
        )

    action, live = await start_turn(accept, answer_in_time(body.cues))
    return await deliver(request, live, partial(_build_fallback_reply, action, strict=body.strict))


def _build_fallback_reply(action: Turn, failure: ReplyFailed, *, strict: bool) -> ReplyOut:
    """Answer with the fallback line, which is never stored. The player's words are kept."""
    if failure.code not in _COVERED_FAILURES or action.character is None:
        raise failure
    if strict:
        raise failure if failure.code == HELD else Unavailable(failure.code, str(failure))
    persona = action.character.persona
    return ReplyOut(
        turn_id=None,
        speaker=persona.name,
        npc=persona.slug,
        text=get_fallback_line(persona),
        conversation=action.conversation_id,
        degraded=True,
        warnings=[str(failure)],
        notes=list_notes(action.pk),
    )


@router.post("/{uuid:adventure_id}/npcs/{word:npc}/greet", response=ChatOut)
async def greet(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    body: PlayerIn = OWN_PLAYER,
    player_id: ExternalId | None = None,
) -> ChatOut:
    """Open a private chat. A new one starts with the NPC's greeting, if it has one."""
    player_id = body.player_id or player_id

    def open_chat() -> ChatOut:
        character, player = _find_pair(request, adventure_id, npc, player_id)
        return describe_chat(chat_messages.open_chat(character, player))

    return await run_in_db_thread(open_chat)


@router.get("/{uuid:adventure_id}/npcs/{word:npc}", response=NpcOut)
async def get_npc(
    request: GameRequest, adventure_id: UUID, npc: str, player_id: ExternalId | None = None
) -> NpcOut:
    """Where the NPC is, and how it feels toward a player."""

    def read() -> NpcOut:
        adventure, player = enter_to_read(request, adventure_id, player_id)
        return _describe(cast.get_character(adventure.pk, npc), player)

    return await run_in_db_thread(read)


@router.patch("/{uuid:adventure_id}/npcs/{word:npc}", response=NpcOut)
async def patch_npc(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    body: NpcIn,
    player_id: ExternalId | None = None,
) -> NpcOut:
    """Move the NPC, or set its mood or trust: toward one player if one is named."""
    player_id = body.player_id or player_id

    def patch() -> NpcOut:
        access.get_owned_adventure(request.auth, adventure_id)
        character, player = _find_pair(request, adventure_id, npc, player_id)
        refuse_codes(place=body.place, mood=body.mood)
        if "place" in body.model_fields_set:
            cast.move_character(character, body.place or "")
        if body.mood or body.trust is not None:
            audience = player.audience if player_id else EVERYONE
            feelings.set_feeling(
                character, player, audience=audience, mood=body.mood, trust=body.trust
            )
        return _describe(character, player)

    return await run_in_db_thread(patch)


def _find_pair(
    request: GameRequest, adventure_id: UUID, npc: str, player_id: str | None
) -> tuple[Character, Player]:
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    return cast.get_character(adventure.pk, npc), find_player(request, adventure, player_id)


def _describe(character: Character, player: Player) -> NpcOut:
    feeling = feelings.get_feeling(character, (EVERYONE, player.audience), player)
    persona = character.persona
    return NpcOut(
        slug=persona.slug,
        name=persona.name,
        place=character.place,
        mood=feeling.mood,
        trust=feeling.trust,
    )
