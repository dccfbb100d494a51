"""Start a reply and deliver it: as JSON, as a stream, or over the socket."""

import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any, Literal

from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from pydantic import BaseModel, Field

from adventures.models import Adventure
from adventures.play.turn import answer
from api import problems
from memory.requests.receipts import Outcome, list_receipts
from personas.dialogue.reply_inputs import ReplyOptions
from turns.database import run_in_db_thread
from turns.errors import Refused
from turns.models import Attempt, Turn
from turns.models.log import NEUTRAL, NO_ACTION
from turns.replies.attempts import ReplyFailed
from turns.replies.live import Answer, LiveReply

EVENT_STREAM = "text/event-stream"


class Acknowledgement(BaseModel):
    action_id: int
    reply_id: int
    conversation: int


class ActionOut(BaseModel):
    name: str = Field(examples=["give"])
    arguments: dict[str, Any] = Field(examples=[{"item": "key"}])


class LineOut(BaseModel):
    turn_id: int | None
    speaker: str
    npc: str | None = Field(description="The speaker's slug, unless it is the narrator.")
    text: str
    emote: str = NEUTRAL
    action: str = NO_ACTION
    target: str | None = None
    actions: list[ActionOut] = Field(default=[], description="`action` is the first one's name.")


class RequestNoteOut(BaseModel):
    kind: Literal["remembered", "forgot"]
    text: str


class ReplyOut(LineOut):
    conversation: int
    degraded: bool = Field(default=False, description="A holding line, because the model failed.")
    before: list[LineOut] = Field(
        default=[], description="Narration that handed over, or those who answered first."
    )
    warnings: list[str] = []
    notes: list[RequestNoteOut] = Field(
        default=[], description="What the action had remembered or forgotten, and by whom."
    )


REPLY_RESPONSES = {200: ReplyOut, 202: Acknowledgement}

# Returns a reply to give in place of one that failed, or raises.
Fallback = Callable[[ReplyFailed], ReplyOut]
# Turns a reply into that of a route which has more fields.
Reshape = Callable[[ReplyOut], ReplyOut]


async def deliver(
    request: HttpRequest,
    live: LiveReply,
    cover: Fallback | None = None,
    *,
    reshape: Reshape = lambda reply: reply,
) -> HttpResponseBase:
    if (attempt := live.attempt) and "respond-async" in request.headers.get("Prefer", ""):
        stored = Acknowledgement(
            action_id=attempt.action_id, reply_id=attempt.pk, conversation=attempt.conversation_id
        )
        return JsonResponse(stored.model_dump(), status=HTTPStatus.ACCEPTED)
    if EVENT_STREAM in request.headers.get("Accept", ""):
        return respond_with_events(_stream(live, cover, reshape))
    return JsonResponse(reshape(await _wait(live, cover)).model_dump())


def deliver_ready(request: HttpRequest, reply: ReplyOut) -> HttpResponseBase:
    """Give a reply that needs no writing, as a stream if that was asked for."""

    async def stream() -> AsyncIterator[str]:
        yield format_event("chunk", {"speaker": reply.speaker, "offset": 0, "text": reply.text})
        yield format_event("done", reply.model_dump())

    if EVENT_STREAM in request.headers.get("Accept", ""):
        return respond_with_events(stream())
    return JsonResponse(reply.model_dump())


def respond_with_events(events: AsyncIterator[str]) -> StreamingHttpResponse:
    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingHttpResponse(events, EVENT_STREAM, headers=headers)


async def _wait(live: LiveReply, cover: Fallback | None) -> ReplyOut:
    try:
        answer = await live.wait()
    except ReplyFailed as failure:
        if cover is None:
            raise
        return await run_in_db_thread(cover, failure)
    *before, last = map(_describe_line, answer.turns)
    return ReplyOut(
        **last.model_dump(),
        conversation=answer.turns[-1].conversation_id,
        before=before,
        warnings=list(answer.warnings),
        notes=await _read_notes(answer.turns[-1], live.attempt),
    )


def list_notes(action_id: int) -> list[RequestNoteOut]:
    return [
        RequestNoteOut.model_validate({"kind": receipt.outcome.value, "text": receipt.text})
        for receipt in list_receipts([action_id])[action_id]
        if receipt.outcome != Outcome.NOTHING
    ]


async def _read_notes(reply: Turn, attempt: Attempt | None) -> list[RequestNoteOut]:
    action = attempt.action if attempt and Attempt.action.is_cached(attempt) else None
    if reply.answers_id is None or (action and not action.may_have_commands):
        return []
    return await run_in_db_thread(list_notes, reply.answers_id)


def _describe_line(turn: Turn) -> LineOut:
    return LineOut(
        turn_id=turn.pk,
        speaker=turn.speaker,
        npc=turn.character.persona.slug if turn.character else None,
        text=turn.text,
        emote=turn.emote,
        action=turn.action,
        target=turn.target or None,
        actions=turn.actions,
    )


async def _stream(live: LiveReply, cover: Fallback | None, reshape: Reshape) -> AsyncIterator[str]:
    # A comment sends the headers, which tells the caller that the action is stored.
    yield ": stored\n\n"
    async for event in live.follow():
        yield format_event(event.pop("type"), event)
    try:
        reply = reshape(await _wait(live, cover))
    except ReplyFailed as failure:
        yield format_event("error", problems.describe_failure(failure))
        return
    except Refused as refusal:
        yield format_event("error", problems.describe_refusal(refusal))
        return
    if reply.degraded:
        yield format_event("chunk", {"speaker": reply.speaker, "offset": 0, "text": reply.text})
    yield format_event("done", reply.model_dump())


def format_event(name: str, data: dict[str, Any]) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def answer_in_time(
    cues: ReplyOptions,
) -> Callable[[Adventure, Attempt, LiveReply], Awaitable[Answer]]:
    """Return a reply writer whose timeout counts from now, so that a wait in a group counts."""
    called_at = time.monotonic()

    async def write(adventure: Adventure, attempt: Attempt, live: LiveReply) -> Answer:
        allowed = cues.timeout_seconds
        left = allowed and allowed - (time.monotonic() - called_at)
        return await answer(adventure, attempt, live, cues=replace(cues, timeout_seconds=left))

    return write
