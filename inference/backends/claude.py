"""Claude, through Anthropic's SDK."""

from collections.abc import AsyncGenerator, Set
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from inference.backends import failures
from inference.backends.base import PART_SEPARATOR, Begun, RawEvent, Reasoned, group_parts
from inference.backends.failures import read_ending
from inference.backends.remote import GARBLED, ClientsByLoop, Rejected, RemoteBackend, read_count
from inference.endpoints import Endpoint, Service
from inference.interface import Chunk, Failure, ModelError, Request, Usage

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic, AsyncStream
    from anthropic.types import MessageDeltaUsage, RawMessageStreamEvent
    from anthropic.types import Usage as MessageUsage

MAX_CACHE_MARKS = 4


class ClaudeBackend(RemoteBackend):
    service = Service.ANTHROPIC

    def __init__(self, model: str, endpoint: Endpoint) -> None:
        super().__init__(model, endpoint)
        self._clients = ClientsByLoop(self._build_client)

    @property
    def must_reason(self) -> bool:
        return "thinking" in self._unsupported

    async def generate(self, request: Request) -> AsyncGenerator[RawEvent]:
        stream = await self.negotiate(request, self._send)
        import anthropic
        import httpx2

        stop_reason, usage, has_begun = None, Usage(), False
        try:
            async with stream:
                async for event in stream:
                    if event.type == "message_start" and not has_begun:
                        has_begun = True
                        usage = _update_usage(usage, event.message.usage)
                        yield Begun(replace(usage, output_tokens=0), self.must_reason)
                    elif event.type == "message_delta":
                        usage = _update_usage(usage, event.usage)
                        stop_reason = event.delta.stop_reason
                    elif event.type == "content_block_delta" and (news := _read_delta(event.delta)):
                        yield news
        except (anthropic.APIConnectionError, httpx2.RequestError, *GARBLED):
            pass  # Broken off or garbled. The reply stands only if its end had arrived.
        except anthropic.APIError as error:
            raise self.explain(Rejected(200, error.body, {})) from None

        if stop_reason:
            yield read_ending(str(stop_reason), usage, self._endpoint)

    def blame_feature(self, request: Request, complaint: str, unsupported: Set[str]) -> str | None:
        if "thinking" not in unsupported:
            return "thinking" if "thinking" in complaint else None
        return "effort" if "effort" in complaint and "effort" not in unsupported else None

    def list_suspects(self, request: Request, complaint: str) -> list[str]:
        suspects = ["output_config"] if request.schema else []
        return [*suspects, "effort"] if "output_config" in complaint else suspects

    def _build_client(self) -> "AsyncAnthropic":
        if not self._endpoint.key:
            raise ModelError(
                Failure.WRONG_KEY,
                "Claude needs an API key. Enter one in the model settings, "
                "or set ANTHROPIC_API_KEY.",
            )
        import anthropic

        client = anthropic.AsyncAnthropic(
            base_url=self._endpoint.address, api_key=self._endpoint.key, max_retries=0, timeout=None
        )
        client.messages  # noqa: B018 (imports the rest of the SDK while off the loop)
        return client

    async def _send(
        self, request: Request, unsupported: Set[str]
    ) -> "AsyncStream[RawMessageStreamEvent]":
        client = await self._clients.get()
        import anthropic

        fields = _build_fields(request, unsupported)
        if "thinking" in unsupported:
            fields["max_tokens"] += self.measure_reasoning_room(request)
        try:
            return await client.messages.create(model=self._model, stream=True, **fields)
        except anthropic.APIStatusError as error:
            raise Rejected(error.status_code, error.body, dict(error.response.headers)) from None
        except anthropic.APIConnectionError as error:
            raise failures.explain_unreachable(self._endpoint, error) from None


def _build_fields(request: Request, unsupported: Set[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {
        "messages": _build_messages(request),
        "max_tokens": request.max_tokens,
    }
    if "thinking" not in unsupported:
        fields["thinking"] = {"type": "disabled"}
    elif "effort" not in unsupported:
        fields["output_config"] = {"effort": "low"}

    is_enforced = request.schema and "output_config" not in unsupported
    if is_enforced and (schema := _adapt_schema(dict(request.schema or {}))):
        fields.setdefault("output_config", {})["format"] = {"type": "json_schema", "schema": schema}
    if request.system.strip():
        fields["system"] = request.system
    # Claude refuses a stop string that is all white space. The guard still applies it.
    if stop := [text for text in request.stop if text.strip()]:
        fields["stop_sequences"] = stop
    return fields


def _adapt_schema(schema: dict[str, Any]) -> dict[str, Any] | None:
    """Return the schema in the subset that Claude enforces, if it can be put that way."""
    import anthropic

    try:
        return anthropic.transform_schema(schema)
    except (ValueError, AssertionError):
        return None


def _build_messages(request: Request) -> list[dict[str, Any]]:
    # Each part is a block of its own: the cache finds an earlier prompt only at a block's end.
    messages, cacheable = [], []
    for role, parts in group_parts(request):
        blocks: list[dict[str, Any]] = []
        for part in parts:
            blocks.append({"type": "text", "text": (PART_SEPARATOR if blocks else "") + part.text})
            if part.cache:
                cacheable.append(blocks[-1])
        messages.append({"role": role, "content": blocks})
    for block in cacheable[-MAX_CACHE_MARKS:]:
        block["cache_control"] = {"type": "ephemeral"}
    return messages


def _read_delta(delta: Any) -> Chunk | Reasoned | None:
    if delta.type == "text_delta" and delta.text:
        if not isinstance(delta.text, str):
            raise TypeError("The text is no string.")
        return Chunk(delta.text)
    if delta.type == "thinking_delta" and delta.thinking:
        return Reasoned(len(delta.thinking))
    return None


def _update_usage(usage: Usage, report: "MessageUsage | MessageDeltaUsage | None") -> Usage:
    if report is None:
        return usage
    # Claude leaves what it read from or wrote to the cache out of `input_tokens`.
    cached = read_count(report, "cache_read_input_tokens")
    read = read_count(report, "input_tokens") + read_count(report, "cache_creation_input_tokens")
    return replace(
        usage,
        input_tokens=max(usage.input_tokens, read + cached),
        output_tokens=read_count(report, "output_tokens"),
        cached_tokens=max(usage.cached_tokens, cached),
    )
