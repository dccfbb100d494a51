"""A character's reply as a chat completion, whole or as a stream.

The lock may reject a reply at its last word, and OpenAI's stream can't take text back. So a
stream's text starts only once the reply is stored.
"""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from django.http import HttpResponseBase, JsonResponse

from adventures.api import problems
from adventures.api.game.replies import respond_with_events
from adventures.api.openai.errors import describe_error
from adventures.api.openai.schemas import CompletionIn
from inference.interface import Usage
from turns.database import run_unit
from turns.models.log import NEUTRAL, NO_ACTION
from turns.replies.attempts import ReplyFailed
from turns.replies.live import LiveReply
from turns.replies.records import read_prompt

# Proxies and clients give up on a connection that stays silent.
KEEP_ALIVE_SECONDS = 10

_WORD = re.compile(r"\s*\S+")


@dataclass(frozen=True)
class Said:
    text: str
    usage: Usage = field(default_factory=Usage)
    emote: str = NEUTRAL
    action: str = NO_ACTION
    target: str | None = None
    turn_id: int | None = None


class Completion:
    def __init__(self, asked: CompletionIn) -> None:
        self._asked = asked
        self._head = {
            "id": f"chatcmpl-{uuid4().hex}",
            "created": int(time.time()),
            "model": asked.model,
        }

    async def deliver(self, live: LiveReply) -> HttpResponseBase:
        """A failure that comes before the first keep-alive has an HTTP status of its own."""
        patience = KEEP_ALIVE_SECONDS if self._asked.stream else None
        if said := await _wait(live, patience):
            return self.respond(said)
        return respond_with_events(self._stream_late(live))

    def respond(self, said: Said) -> HttpResponseBase:
        if self._asked.stream:
            return respond_with_events(self._stream(said))
        message = {"role": "assistant", "content": said.text, "refusal": None}
        choice = {"index": 0, "message": message, "logprobs": None}
        return JsonResponse(
            self._head
            | {
                "object": "chat.completion",
                "choices": [choice | {"finish_reason": self._explain_end(said)}],
                "usage": _describe_usage(said.usage),
                "hearsay": _describe_extras(said),
            }
        )

    async def _stream_late(self, live: LiveReply) -> AsyncIterator[str]:
        said = None
        while said is None:
            yield ": writing\n\n"
            try:
                said = await _wait(live, KEEP_ALIVE_SECONDS)
            except ReplyFailed as failure:
                yield _format_event(describe_error(problems.describe_failure(failure)))
                return
        async for events in self._stream(said):
            yield events

    async def _stream(self, said: Said) -> AsyncIterator[str]:
        head = self._head | {"object": "chat.completion.chunk"}
        yield "".join(_format_event(head | chunk) for chunk in self._list_chunks(said))
        yield "data: [DONE]\n\n"

    def _list_chunks(self, said: Said) -> Iterator[dict[str, Any]]:
        options = self._asked.stream_options
        with_usage = bool(options and options.include_usage)

        def chunk(delta: dict[str, str], finish_reason: str | None = None) -> dict[str, Any]:
            choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
            return {"choices": [choice], **({"usage": None} if with_usage else {})}

        yield chunk({"role": "assistant", "content": ""})
        for word in _WORD.findall(said.text):
            yield chunk({"content": word})
        yield chunk({}, self._explain_end(said)) | {"hearsay": _describe_extras(said)}
        if with_usage:
            yield {"choices": [], "usage": _describe_usage(said.usage)}

    def _explain_end(self, said: Said) -> str:
        limit = self._asked.cues.max_tokens
        return "length" if limit and said.usage.output_tokens >= limit else "stop"


async def _wait(live: LiveReply, seconds: float | None) -> Said | None:
    try:
        turn = (await asyncio.wait_for(live.wait(), seconds)).turns[-1]
    except TimeoutError:
        return None
    prompt = await run_unit(read_prompt, turn, with_secrets=False)
    usage = Usage(**prompt["usage"]) if prompt else Usage()
    return Said(turn.text, usage, turn.emote, turn.action, turn.target or None, turn.pk)


def _describe_usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _describe_extras(said: Said) -> dict[str, Any]:
    return {name: getattr(said, name) for name in ("emote", "action", "target", "turn_id")}


def _format_event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"
