"""A character's reply as a chat completion, whole or as a stream."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from django.http import HttpResponseBase, JsonResponse

from api import problems
from api.game.replies import respond_with_events
from api.openai.errors import describe_error
from api.openai.schemas import CompletionIn
from inference.interface import Usage
from turns.database import run_in_db_thread
from turns.models.log import NEUTRAL, NO_ACTION
from turns.replies.attempts import ReplyFailed
from turns.replies.live import LiveReply
from turns.replies.prompt_records import read_prompt

# Proxies and clients give up on a connection that stays silent.
KEEP_ALIVE_SECONDS = 10

_OPENING = {"role": "assistant", "content": ""}


@dataclass(frozen=True)
class ChatReply:
    text: str
    usage: Usage = field(default_factory=Usage)
    emote: str = NEUTRAL
    action: str = NO_ACTION
    target: str | None = None
    turn_id: int | None = None


class Completion:
    def __init__(self, asked: CompletionIn, begun: str = "") -> None:
        self._asked = asked
        # How much of the reply the client has, counting what it asked to have continued.
        self._sent_length = len(begun)
        self._has_sent_text = False
        self._head = {
            "id": f"chatcmpl-{uuid4().hex}",
            "created": int(time.time()),
            "model": asked.model,
        }

    async def deliver(self, live: LiveReply) -> HttpResponseBase:
        """A failure before the first text or keep-alive has an HTTP status of its own."""
        if self._asked.stream:
            await self._wait_for_text(live)
            if not live.has_ended:
                return respond_with_events(self._stream_live(live))
        return self.respond(await _wait(live))

    def respond(self, said: ChatReply) -> HttpResponseBase:
        if self._asked.stream:
            return respond_with_events(self._stream_ready(said))
        message = {"role": "assistant", "content": said.text[self._sent_length :], "refusal": None}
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

    async def _wait_for_text(self, live: LiveReply) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(live.wait_for_more(self._sent_length), KEEP_ALIVE_SECONDS)

    async def _stream_live(self, live: LiveReply) -> AsyncIterator[str]:
        try:
            yield self._format_delta(_OPENING)
            while not live.has_ended:
                yield self._format_new_text(live.text) or ": writing\n\n"
                await self._wait_for_text(live)
            yield self._format_ending(await _wait(live))
        except ReplyFailed as failure:
            yield _format_event(describe_error(problems.describe_failure(failure)))
        finally:
            # A client that hangs up part way keeps what it has read, and so does the character.
            if self._has_sent_text:
                live.stopped.set()

    async def _stream_ready(self, said: ChatReply) -> AsyncIterator[str]:
        yield self._format_delta(_OPENING) + self._format_ending(said)

    def _format_new_text(self, text: str) -> str:
        if not (new := text[self._sent_length :]):
            return ""
        self._sent_length, self._has_sent_text = len(text), True
        return self._format_delta({"content": new})

    def _format_ending(self, said: ChatReply) -> str:
        events = [
            self._format_new_text(said.text),
            self._format_delta({}, self._explain_end(said), hearsay=_describe_extras(said)),
        ]
        if self._is_usage_wanted():
            events.append(self._format_chunk(choices=[], usage=_describe_usage(said.usage)))
        return "".join([*events, "data: [DONE]\n\n"])

    def _format_delta(
        self, delta: dict[str, str], finish_reason: str | None = None, **more: Any
    ) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish_reason}
        usage = {"usage": None} if self._is_usage_wanted() else {}
        return self._format_chunk(choices=[choice], **usage, **more)

    def _format_chunk(self, **fields: Any) -> str:
        return _format_event(self._head | {"object": "chat.completion.chunk"} | fields)

    def _is_usage_wanted(self) -> bool:
        options = self._asked.stream_options
        return bool(options and options.include_usage)

    def _explain_end(self, said: ChatReply) -> str:
        limit = self._asked.cues.max_tokens
        return "length" if limit and said.usage.output_tokens >= limit else "stop"


async def _wait(live: LiveReply) -> ChatReply:
    turn = (await live.wait()).turns[-1]
    prompt = await run_in_db_thread(read_prompt, turn, with_secrets=False)
    usage = Usage(**prompt["usage"]) if prompt else Usage()
    return ChatReply(turn.text, usage, turn.emote, turn.action, turn.target or None, turn.pk)


def _describe_usage(usage: Usage) -> dict[str, Any]:
    return {
        "prompt_tokens": usage.input_tokens,
        "completion_tokens": usage.output_tokens,
        "total_tokens": usage.input_tokens + usage.output_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _describe_extras(said: ChatReply) -> dict[str, Any]:
    return {name: getattr(said, name) for name in ("emote", "action", "target", "turn_id")}


def _format_event(data: dict[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"
