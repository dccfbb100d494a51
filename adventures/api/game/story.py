"""Acting in a story, and taking it back."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal
from uuid import UUID

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Router, Schema
from pydantic import BaseModel, Field

from adventures import access, history, play
from adventures.api.game.replies import Acknowledgement, deliver
from adventures.api.game.schemas import Body, ExternalId, GameRequest, RequestId
from adventures.models import Adventure
from adventures.narration.narrator import narrate
from adventures.saves.forking import fork_adventure
from turns import players
from turns.database import run_unit
from turns.models import Conversation, Player
from turns.models.players import NAME_LENGTH
from turns.replies.live import Answer, LiveReply
from turns.replies.requests import Accepted
from turns.replies.runner import start_reply

router = Router(tags=["story"])


class ActionIn(Body):
    mode: Literal["do", "say", "story", "continue"]
    text: str | None = None
    request_id: RequestId | None = None
    player_id: ExternalId | None = None


class ConversationIn(Body):
    conversation: int | None = Field(default=None, description="The story, unless given.")
    player_id: ExternalId | None = None


class ChoiceIn(ConversationIn):
    turn_id: int


class ForkIn(Body):
    turn_id: int | None = Field(
        default=None, description="The last turn to copy. By default, all are."
    )
    name: Annotated[str, Field(max_length=NAME_LENGTH)] = ""


class ReplyOut(BaseModel):
    turn_id: int
    speaker: str
    text: str
    emote: str
    action: str
    warnings: list[str]


class HeadOut(Schema):
    head_id: int | None


class ForkOut(Schema):
    id: UUID


IN_THE_STORY = ConversationIn()
WHOLE_STORY = ForkIn()
REPLY_RESPONSES = {200: ReplyOut, 202: Acknowledgement}


@router.post("/{uuid:adventure_id}/actions", response=REPLY_RESPONSES)
async def act(request: GameRequest, adventure_id: UUID, body: ActionIn) -> HttpResponseBase:
    """Store an action and answer it.

    `Accept: text/event-stream` streams the reply. `Prefer: respond-async` answers 202 as soon as
    the action is stored.
    """

    def accept() -> tuple[Adventure, Accepted]:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        player = _get_player(request, adventure, body.player_id)
        action = play.Action(body.mode, body.text or "", body.request_id)
        return adventure, play.submit_action(adventure, player, action)

    return await _answer(request, accept)


@router.post("/{uuid:adventure_id}/retry", response=REPLY_RESPONSES)
async def retry(
    request: GameRequest, adventure_id: UUID, body: ConversationIn = IN_THE_STORY
) -> HttpResponseBase:
    """Answer the last action again. The reply that it had stays as an alternative."""

    def accept() -> tuple[Adventure, Accepted]:
        conversation = _get_conversation(request, adventure_id, body)
        return conversation.adventure, history.retry(conversation)

    return await _answer(request, accept)


@router.post("/{uuid:adventure_id}/undo", response=HeadOut)
async def undo(
    request: GameRequest, adventure_id: UUID, body: ConversationIn = IN_THE_STORY
) -> Conversation:
    """Take back the last action, its replies, and all that came of them."""
    return await run_unit(lambda: history.undo(_get_conversation(request, adventure_id, body)))


@router.post("/{uuid:adventure_id}/redo", response=HeadOut)
async def redo(
    request: GameRequest, adventure_id: UUID, body: ConversationIn = IN_THE_STORY
) -> Conversation:
    """Bring back what was undone last."""
    return await run_unit(lambda: history.redo(_get_conversation(request, adventure_id, body)))


@router.post("/{uuid:adventure_id}/choose", response=HeadOut)
async def choose(request: GameRequest, adventure_id: UUID, body: ChoiceIn) -> Conversation:
    """Page to another of the last reply's alternatives."""
    return await run_unit(
        lambda: history.choose(_get_conversation(request, adventure_id, body), body.turn_id)
    )


@router.post("/{uuid:adventure_id}/stop", response=HeadOut)
async def stop(
    request: GameRequest, adventure_id: UUID, body: ConversationIn = IN_THE_STORY
) -> Conversation:
    """End the reply that is being written, and keep its whole sentences."""

    def stop_reply() -> Conversation:
        conversation = _get_conversation(request, adventure_id, body)
        history.stop(conversation, _get_player(request, conversation.adventure, body.player_id))
        return conversation

    return await run_unit(stop_reply)


@router.post("/{uuid:adventure_id}/fork", response=ForkOut)
async def fork(request: GameRequest, adventure_id: UUID, body: ForkIn = WHOLE_STORY) -> Adventure:
    """Copy the adventure into a save slot of its own."""
    adventure = await run_unit(access.get_playable_adventure, request.auth, adventure_id)
    return await run_unit(fork_adventure, adventure, at_turn_id=body.turn_id, name=body.name)


async def _answer(
    request: GameRequest, accept: Callable[[], tuple[Adventure, Accepted]]
) -> HttpResponseBase:
    async def start() -> LiveReply:
        adventure, accepted = await run_unit(accept)
        return start_reply(accepted, partial(narrate, adventure))

    # Django cancels a view whose client has gone, but a stored action must get its reply.
    return await deliver(request, await asyncio.shield(start()), _describe_answer)


def _describe_answer(answer: Answer) -> ReplyOut:
    reply = answer.turns[-1]
    return ReplyOut(
        turn_id=reply.pk,
        speaker=reply.speaker,
        text=reply.text,
        emote="neutral",
        action="none",
        warnings=list(answer.warnings),
    )


def _get_player(request: GameRequest, adventure: Adventure, player_id: str | None) -> Player:
    return players.get_player(adventure.pk, user_id=request.auth.pk, external_id=player_id)


def _get_conversation(
    request: GameRequest, adventure_id: UUID, body: ConversationIn
) -> Conversation:
    adventure = access.get_playable_adventure(request.auth, adventure_id)
    if body.conversation is None:
        return adventure.story
    return get_object_or_404(adventure.conversations, pk=body.conversation)
