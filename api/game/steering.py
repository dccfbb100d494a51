"""Direct the next few replies, and get help with a turn."""

from http import HTTPStatus
from typing import Annotated, Literal
from uuid import UUID

from django.http import Http404
from ninja import Router, Schema, Status
from pydantic import Field

from adventures import access
from adventures.play import suggestions
from adventures.play.suggestions import NOTES_LENGTH, Seat
from adventures.sharing.viewers import Viewer
from api.game.base import ExternalId, GameRequest, enter, enter_to_read
from api.game.story import ConversationIn
from moderation.identity.link_codes import refuse_codes
from turns import steering
from turns.audience import find_player_id
from turns.database import run_in_db_thread
from turns.models.steering import DIRECTION_LENGTH, MOST_DIRECTED_TURNS

router = Router(tags=["story"])


class SuggestIn(ConversationIn):
    mode: Literal["do", "say", "whisper", "story"] | None = Field(
        default=None, description="By default `do` in the story, and `say` in a chat."
    )


class WriteIn(SuggestIn):
    text: Annotated[str, Field(max_length=NOTES_LENGTH)] = Field(
        default="", description="What the player has typed so far, to be written out in full."
    )


class DirectionIn(ConversationIn):
    text: Annotated[str, Field(max_length=DIRECTION_LENGTH)]
    turns: Annotated[int, Field(ge=1, le=MOST_DIRECTED_TURNS)] = 3


class SuggestionsOut(Schema):
    suggestions: list[str] = Field(examples=[["I ask Marta for a room.", "I try the cellar."]])


class WrittenOut(Schema):
    text: str


class DirectionOut(Schema):
    text: str = Field(description="Empty if none stands.", examples=["Let the storm build."])
    turns_left: int = Field(description="At 0 it applies only to a retry of the last turn.")


FOR_THE_STORY = SuggestIn()
FROM_NOTHING = WriteIn()


@router.post("/{uuid:adventure_id}/suggest", response=SuggestionsOut)
async def suggest(
    request: GameRequest,
    adventure_id: UUID,
    body: SuggestIn = FOR_THE_STORY,
    player_id: ExternalId | None = None,
) -> SuggestionsOut:
    """Suggest three things that the player could do or say next. Nothing is stored."""
    seat = await run_in_db_thread(
        _find_seat, request, adventure_id, body.conversation, body.player_id or player_id, body.mode
    )
    return SuggestionsOut(suggestions=await suggestions.suggest_actions(seat))


@router.post("/{uuid:adventure_id}/write", response=WrittenOut)
async def write_for_player(
    request: GameRequest,
    adventure_id: UUID,
    body: WriteIn = FROM_NOTHING,
    player_id: ExternalId | None = None,
) -> WrittenOut:
    """Write the player's next turn, for them to edit or send. Nothing is stored."""

    def find_seat() -> Seat:
        named = body.player_id or player_id
        seat = _find_seat(request, adventure_id, body.conversation, named, body.mode)
        refuse_codes(text=body.text)
        return seat

    seat = await run_in_db_thread(find_seat)
    return WrittenOut(text=await suggestions.write_post(seat, body.text))


@router.get("/{uuid:adventure_id}/direction", response=DirectionOut)
async def read_direction(
    request: GameRequest,
    adventure_id: UUID,
    conversation: int | None = None,
    player_id: ExternalId | None = None,
) -> DirectionOut:
    """Read the player's standing direction."""
    return await run_in_db_thread(
        lambda: _describe(_find_seat(request, adventure_id, conversation, player_id))
    )


@router.put("/{uuid:adventure_id}/direction", response=DirectionOut)
async def give_direction(
    request: GameRequest, adventure_id: UUID, body: DirectionIn, player_id: ExternalId | None = None
) -> DirectionOut:
    """Direct the replies to the player's next few actions. No character remembers it."""

    def give() -> DirectionOut:
        named = body.player_id or player_id
        enter(request, adventure_id, named)
        seat = _find_seat(request, adventure_id, body.conversation, named)
        refuse_codes(text=body.text)
        steering.give_direction(seat.conversation, seat.player, body.text, body.turns)
        return _describe(seat)

    return await run_in_db_thread(give)


@router.delete("/{uuid:adventure_id}/direction", response={204: None})
async def clear_direction(
    request: GameRequest,
    adventure_id: UUID,
    conversation: int | None = None,
    player_id: ExternalId | None = None,
) -> Status[None]:
    """End the player's standing direction."""
    seat = await run_in_db_thread(_find_seat, request, adventure_id, conversation, player_id)
    await run_in_db_thread(steering.clear_direction, seat.conversation, seat.player)
    return Status(HTTPStatus.NO_CONTENT, None)


def _find_seat(
    request: GameRequest,
    adventure_id: UUID,
    conversation_id: int | None,
    player_id: str | None,
    mode: str | None = None,
) -> Seat:
    """Return the player in a conversation that they are part of.

    A game that names a private chat needn't name its player too.
    """
    adventure, player = enter_to_read(request, adventure_id, player_id)
    conversation = adventure.get_conversation(conversation_id)
    if conversation.audience in access.list_audiences(request.auth, player):
        return Seat(adventure, conversation, player, mode)
    its_player_id = None if player_id else find_player_id(conversation.audience)
    if its_player_id and Viewer(request.auth, adventure).may_read(conversation.audience):
        return Seat(adventure, conversation, adventure.players.get(pk=its_player_id), mode)
    raise Http404


def _describe(seat: Seat) -> DirectionOut:
    text, turns_left = steering.find_direction(seat.conversation, seat.player) or ("", 0)
    return DirectionOut(text=text, turns_left=turns_left)
