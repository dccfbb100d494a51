"""Any server that speaks OpenAI's chat completions."""

import re
from collections.abc import AsyncGenerator, Set
from typing import TYPE_CHECKING, Any

from inference.backends import failures
from inference.backends.base import Ended, RawEvent, build_chat_messages, drop_lengths
from inference.backends.clients import ClientsByLoop
from inference.backends.remote import Rejected, RemoteBackend
from inference.interface import Chunk, Failure, ModelError, Request, Usage
from inference.spec import Endpoint, Service

if TYPE_CHECKING:
    from openai import AsyncOpenAI, AsyncStream
    from openai.types import CompletionUsage
    from openai.types.chat import ChatCompletionChunk

# OpenAI's limit. The guard applies all of them anyway.
MAX_STOP_STRINGS = 4
OPTIONAL_FIELDS = ("max_tokens", "stream_options", "temperature", "stop")
RESPONSE_FORMATS = ("json_schema", "json_object")

_NAME_COMPLAINT = re.compile(
    "max_completion_tokens|support|unknown|unrecogni|unexpected|not (permitted|allowed)|deprecated"
)


class OpenAICompatibleBackend(RemoteBackend):
    service = Service.OPENAI

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        super().__init__(model, endpoint)
        self._clients = ClientsByLoop(self._build_client)

    async def generate(self, request: Request) -> AsyncGenerator[RawEvent]:
        stream = await self.negotiate(request, self._send)
        import openai

        finish_reason, usage = None, Usage()
        try:
            async with stream:
                async for chunk in stream:
                    if chunk.usage:
                        usage = _read_usage(chunk.usage)
                    for choice in chunk.choices or ():
                        finish_reason = choice.finish_reason or finish_reason
                        if choice.delta and choice.delta.refusal:
                            raise ModelError(Failure.REFUSAL, failures.REFUSAL)
                        yield Chunk(_read_text(choice.delta and choice.delta.content))
        except (openai.APIConnectionError, ValueError):
            pass  # Broken off or garbled. The reply stands only if its end had arrived.
        except openai.APIError as error:
            raise failures.explain_rejection(self._endpoint, 200, error.body, {}) from None

        if finish_reason == "content_filter":
            raise ModelError(Failure.REFUSAL, failures.REFUSAL)
        if finish_reason not in {None, "error"}:
            yield Ended(usage, cut_off=finish_reason == "length")

    def blame_feature(self, request: Request, complaint: str, unsupported: Set[str]) -> str | None:
        suspects = [field for field in OPTIONAL_FIELDS if re.search(rf"\b{field}\b", complaint)]
        if "max_tokens" in suspects and not _NAME_COMPLAINT.search(complaint):
            return None  # It objects to the value, and might silently ignore the other name.
        if request.schema:
            suspects += RESPONSE_FORMATS  # Servers word this complaint in too many ways to match.
        return next((suspect for suspect in suspects if suspect not in unsupported), None)

    def _build_client(self) -> "AsyncOpenAI":
        import openai

        client = openai.AsyncOpenAI(
            base_url=self._endpoint.address,
            # Without one, the SDK would send whatever key lies in the environment.
            api_key=self._endpoint.key or "none",
            max_retries=0,
            timeout=None,
        )
        client.chat.completions  # noqa: B018 (imports the rest of the SDK while off the loop)
        return client

    async def _send(
        self, request: Request, unsupported: Set[str]
    ) -> "AsyncStream[ChatCompletionChunk]":
        client = await self._clients.get()
        import openai

        try:
            return await client.chat.completions.create(
                model=self._model,
                stream=True,
                extra_headers={} if self._endpoint.key else {"Authorization": openai.omit},
                **_build_fields(request, unsupported),
            )
        except openai.APIStatusError as error:
            raise Rejected(error.status_code, error.body, dict(error.response.headers)) from None
        except openai.APIConnectionError as error:
            raise failures.explain_unreachable(self._endpoint, error) from None


def _build_fields(request: Request, unsupported: Set[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "max_completion_tokens" if "max_tokens" in unsupported else "max_tokens": (
            request.max_tokens
        ),
        "stream_options": {"include_usage": True},
        "temperature": request.temperature,
        "stop": list(request.stop[:MAX_STOP_STRINGS]) or None,
    }
    if request.schema and "json_schema" not in unsupported:
        schema = {"name": "reply", "schema": drop_lengths(request.schema)}
        fields["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif request.schema and "json_object" not in unsupported:
        fields["response_format"] = {"type": "json_object"}
    fields["messages"] = build_chat_messages(request)
    return {
        name: value
        for name, value in fields.items()
        if value is not None and name not in unsupported
    }


def _read_text(content: object) -> str:
    """Return a chunk's story text. Some servers send typed blocks, reasoning among them."""
    if isinstance(content, list):
        blocks = (block for block in content if isinstance(block, dict))
        return "".join(block.get("text", "") for block in blocks if block.get("type") == "text")
    return content if isinstance(content, str) else ""


def _read_usage(usage: "CompletionUsage") -> Usage:
    details = usage.prompt_tokens_details
    return Usage(
        input_tokens=usage.prompt_tokens or 0,
        output_tokens=usage.completion_tokens or 0,
        cached_tokens=(details.cached_tokens or 0) if details else 0,
    )
