"""Play the story: act, retry, undo, redo, stop and fork."""

from functools import partial
from typing import Annotated, Literal
from uuid import UUID

from django.http import Http404, HttpResponseBase
from ninja import Router, Schema
from pydantic import Field

from adventures import access
from adventures.models import Adventure
from adventures.play import history, turn
from adventures.play.read_ahead import read_ahead
from adventures.saves.forks import fork_adventure
from adventures.sharing.undo_permissions import UndoPermissions
from adventures.sharing.viewers import Viewer
from api.game.base import Body, ExternalId, GameRequest, PlayerIn, RequestId, enter, enter_to_read
from api.game.cues import CuesIn
from api.game.replies import REPLY_RESPONSES, deliver
from moderation.identity.link_codes import refuse_codes
from personas.models.personas import SLUG_LENGTH
from turns import limits
from turns.database import run_in_db_thread, run_long_work
from turns.models import Conversation
from turns.models.players import NAME_LENGTH
from turns.models.steering import DIRECTION_LENGTH
from turns.replies.request_ids import Accepted

router = Router(tags=["story"])


class ActionIn(PlayerIn):
    mode: Literal["do", "say", "whisper", "story", "continue", "ooc"] = Field(
        description="`ooc` asks the narrator something out of character, in private."
    )
    text: str | None = None
    to: Annotated[str, Field(max_length=SLUG_LENGTH)] | None = Field(
        default=None,
        description="The slug of an NPC who is here, and is to answer. `continue` calls on it.",
    )
    default_to: Annotated[str, Field(max_length=SLUG_LENGTH)] | None = Field(
        default=None, description="Who answers a `say` with no `to` that speaks to nobody by name."
    )
    place: Annotated[str, Field(max_length=NAME_LENGTH)] | None = Field(
        default=None, description="Where this action takes the scene."
    )
    request_id: RequestId | None = None


class ConversationIn(PlayerIn):
    conversation: int | None = Field(default=None, description="The story, unless given.")


class RetryIn(ConversationIn, CuesIn):
    instruction: Annotated[str, Field(max_length=DIRECTION_LENGTH)] | None = Field(
        default=None, description="What this one reply should be like. It isn't stored."
    )


class ChoiceIn(ConversationIn):
    turn_id: int


class ForkIn(Body):
    turn_id: int | None = Field(
        default=None,
        description="The last turn to copy, of the story or a chat. By default, all are.",
    )
    name: Annotated[str, Field(max_length=NAME_LENGTH)] = ""


class HeadOut(Schema):
    head_id: int | None


class ForkOut(Schema):
    id: UUID


IN_THE_STORY = ConversationIn()
PLAIN_RETRY = RetryIn()
WHOLE_STORY = ForkIn()


@router.post("/{uuid:adventure_id}/actions", response=REPLY_RESPONSES)
async def act(
    request: GameRequest, adventure_id: UUID, body: ActionIn, player_id: ExternalId | None = None
) -> HttpResponseBase:
    """Store an action and answer it.

    `Accept: text/event-stream` streams the reply. `Prefer: respond-async` answers 202 as soon as
    the action is stored.
    """

    def accept() -> tuple[Adventure, Accepted]:
        adventure, player = enter(request, adventure_id, body.player_id or player_id)
        refuse_codes(text=body.text, place=body.place)
        action = turn.Action(
            body.mode,
            body.text or "",
            body.request_id,
            body.to or None,
            body.place,
            body.default_to,
        )
        return adventure, turn.submit_action(adventure, player, action)

    _, live = await turn.start_turn(accept)
    return await deliver(request, live)


@router.post("/{uuid:adventure_id}/retry", response=REPLY_RESPONSES)
async def retry(
    request: GameRequest,
    adventure_id: UUID,
    body: RetryIn = PLAIN_RETRY,
    player_id: ExternalId | None = None,
) -> HttpResponseBase:
    """Answer the last action again. The reply that it had stays as an alternative.

    A line's `situation`, `allowed_actions` and `game_time` aren't stored, so send them again.
    """

    def accept() -> tuple[Adventure, Accepted]:
        conversation, by = _find_conversation(request, adventure_id, body, player_id)
        refuse_codes(instruction=body.instruction)
        body.require_usable()
        accepted = history.retry(conversation, by, instruction=body.instruction or "")
        return conversation.adventure, accepted

    _, live = await turn.start_turn(accept, partial(turn.answer, cues=body.cues))
    return await deliver(request, live)


@router.post("/{uuid:adventure_id}/undo", response=HeadOut)
async def undo(
    request: GameRequest,
    adventure_id: UUID,
    body: ConversationIn = IN_THE_STORY,
    player_id: ExternalId | None = None,
) -> Conversation:
    """Take back the last action, its replies, and all that came of them."""
    return await run_in_db_thread(
        lambda: history.undo(*_find_conversation(request, adventure_id, body, player_id))
    )


@router.post("/{uuid:adventure_id}/redo", response=HeadOut)
async def redo(
    request: GameRequest,
    adventure_id: UUID,
    body: ConversationIn = IN_THE_STORY,
    player_id: ExternalId | None = None,
) -> Conversation:
    """Bring back what was undone last."""
    return await run_in_db_thread(
        lambda: history.redo(*_find_conversation(request, adventure_id, body, player_id))
    )


@router.post("/{uuid:adventure_id}/choose", response=HeadOut)
async def choose(
    request: GameRequest, adventure_id: UUID, body: ChoiceIn, player_id: ExternalId | None = None
) -> Conversation:
    """Page to another of the last reply's alternatives."""

    def page() -> Conversation:
        conversation, by = _find_conversation(request, adventure_id, body, player_id)
        return history.choose(conversation, body.turn_id, by)

    return await run_in_db_thread(page)


@router.post("/{uuid:adventure_id}/stop", response=HeadOut)
async def stop(
    request: GameRequest,
    adventure_id: UUID,
    body: ConversationIn = IN_THE_STORY,
    player_id: ExternalId | None = None,
) -> Conversation:
    """End the reply that is being written, and keep its whole sentences."""

    def stop_reply() -> Conversation:
        conversation, by = _find_conversation(request, adventure_id, body, player_id)
        history.stop(conversation, by.player)
        return conversation

    return await run_in_db_thread(stop_reply)


@router.post("/{uuid:adventure_id}/prepare", response=HeadOut)
async def prepare(
    request: GameRequest,
    adventure_id: UUID,
    body: ConversationIn = IN_THE_STORY,
    player_id: ExternalId | None = None,
) -> Conversation:
    """Have the built-in model load and read the story so far, so that the next reply comes sooner.

    It answers at once. With any other model it does nothing.
    """

    def read() -> Conversation:
        conversation, by = _find_conversation(request, adventure_id, body, player_id)
        read_ahead(conversation.adventure, conversation, by.player)
        return conversation

    return await run_in_db_thread(read)


@router.post("/{uuid:adventure_id}/fork", response=ForkOut)
async def fork(request: GameRequest, adventure_id: UUID, body: ForkIn = WHOLE_STORY) -> Adventure:
    """Copy the adventure into a new one of the caller's, without other players' secrets."""

    def admit() -> Adventure:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        refuse_codes(name=body.name)
        limits.admit_copy(request.auth)
        return adventure

    adventure = await run_in_db_thread(admit)
    return await run_long_work(
        fork_adventure, Viewer(request.auth, adventure), at_turn_id=body.turn_id, name=body.name
    )


def _find_conversation(
    request: GameRequest, adventure_id: UUID, body: ConversationIn, player_id: str | None
) -> tuple[Conversation, UndoPermissions]:
    adventure, player = enter_to_read(request, adventure_id, body.player_id or player_id)
    by = UndoPermissions(Viewer(request.auth, adventure), player)
    conversation = adventure.get_conversation(body.conversation)
    # A game goes on speaking for an id that has been linked to a guest's account.
    audience = conversation.audience
    if not by.viewer.may_read(audience) and audience not in access.list_audiences(
        request.auth, by.player
    ):
        raise Http404
    return conversation, by
