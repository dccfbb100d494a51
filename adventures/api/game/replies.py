"""The three ways to get a reply: wait for it, stream it, or leave it to the socket."""

import json
from collections.abc import AsyncIterator, Callable
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, HttpResponseBase, JsonResponse, StreamingHttpResponse
from pydantic import BaseModel

from adventures.api import problems
from turns.replies.attempts import ReplyFailed
from turns.replies.live import Answer, LiveReply

EVENT_STREAM = "text/event-stream"


class Acknowledgement(BaseModel):
    action_id: int
    reply_id: int


async def deliver(
    request: HttpRequest, live: LiveReply, describe: Callable[[Answer], BaseModel]
) -> HttpResponseBase:
    if live.attempt and "respond-async" in request.headers.get("Prefer", ""):
        stored = Acknowledgement(action_id=live.attempt.action_id, reply_id=live.attempt.pk)
        return JsonResponse(stored.model_dump(), status=HTTPStatus.ACCEPTED)
    if EVENT_STREAM in request.headers.get("Accept", ""):
        headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
        return StreamingHttpResponse(_stream(live, describe), EVENT_STREAM, headers=headers)
    return JsonResponse(describe(await live.wait()).model_dump())


async def _stream(live: LiveReply, describe: Callable[[Answer], BaseModel]) -> AsyncIterator[str]:
    # A comment sends the headers, which tells the caller that the action is stored.
    yield ": stored\n\n"
    async for event in live.follow():
        yield _format_event(event.pop("type"), event)
    try:
        yield _format_event("done", describe(await live.wait()).model_dump())
    except ReplyFailed as failure:
        yield _format_event("error", problems.describe_failure(failure))


def _format_event(name: str, data: dict[str, Any]) -> str:
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"
