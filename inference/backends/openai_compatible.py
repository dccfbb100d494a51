"""Any server that speaks OpenAI's chat completions."""

from collections.abc import AsyncGenerator, Mapping, Set
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from inference.backends import failures, openai_fields
from inference.backends.base import Begun, Ended, RawEvent, Reasoned, build_chat_messages
from inference.backends.failures import read_ending
from inference.backends.openai_fields import (
    ALL_EXTRA_FIELDS,
    ALL_SAMPLERS,
    EFFORT,
    REASONING_ROOM,
    RESPONSE_FORMATS,
)
from inference.backends.remote import GARBLED, ClientsByLoop, Rejected, RemoteBackend, read_count
from inference.endpoints import Endpoint, Service
from inference.interface import Chunk, Failure, ModelError, Request, Reset, Usage
from inference.output_filter import begins_with_reasoning, remove_reasoning

if TYPE_CHECKING:
    from openai import AsyncOpenAI, AsyncStream
    from openai.types import CompletionUsage
    from openai.types.chat import ChatCompletionChunk

REASONING_FIELDS = ("reasoning", "reasoning_content")
NO_SAMPLERS_NOTE = (
    "Its server refused a request until the samplers were left out, so none are sent. "
    "Save the model settings to try them again."
)


class OpenAICompatibleBackend(RemoteBackend):
    service = Service.OPENAI

    def __init__(
        self, model: str, endpoint: Endpoint, extra_fields: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(model, endpoint)
        self._clients = ClientsByLoop(self._build_client)
        self._extra_fields = extra_fields or {}
        self._has_reasoned = False

    @property
    def must_reason(self) -> bool:
        return self._has_reasoned

    @property
    def notes(self) -> list[str]:
        options = self._choose_options(Request("", (), 0), self._unsupported)
        refused = ", ".join(
            name for name, value in self._extra_fields.items() if options.get(name) != value
        )
        notes = {
            f"Its server refused these extra fields: {refused}.": refused,
            NO_SAMPLERS_NOTE: ALL_SAMPLERS in self._unsupported,
        }
        return [*super().notes, *(note for note, applies in notes.items() if applies)]

    async def generate(self, request: Request) -> AsyncGenerator[RawEvent]:
        had_room = self.must_reason
        async with aclosing(self._stream(request)) as events:
            async for event in events:
                is_cut_off = isinstance(event, Ended) and event.cut_off
                if is_cut_off and not had_room and self._measure_room(request, self._unsupported):
                    break  # Reasoning took the reply's tokens, and now has room of its own.
                yield event
            else:
                return
        yield Reset()
        async with aclosing(self._stream(request)) as events:
            async for event in events:
                yield event

    def blame_feature(self, request: Request, complaint: str, unsupported: Set[str]) -> str | None:
        options = self._choose_options(request, unsupported)
        return openai_fields.blame_field(complaint, options, unsupported)

    def list_suspects(self, request: Request, complaint: str) -> list[str]:
        if openai_fields.is_about_length(complaint):
            return [REASONING_ROOM] if self.must_reason else []
        is_sent = {
            # Servers word a complaint about these in too many ways to match.
            **dict.fromkeys(RESPONSE_FORMATS, bool(request.schema)),
            ALL_EXTRA_FIELDS: bool(self._extra_fields),
            ALL_SAMPLERS: bool(request.samplers),
            EFFORT: EFFORT in self._choose_options(request, self._unsupported),
        }
        return [feature for feature in is_sent if is_sent[feature]]

    async def _stream(self, request: Request) -> AsyncGenerator[RawEvent]:
        stream = await self.negotiate(request, self._send)
        import openai

        finish_reason, usage, raw = None, Usage(), ""
        try:
            async with stream:
                yield Begun(has_extra_room=self._measure_room(request, self._unsupported) > 0)
                async for chunk in stream:
                    if chunk.usage:
                        usage = _read_usage(chunk.usage)
                        self._has_reasoned |= _counts_reasoning(chunk.usage)
                    for choice in chunk.choices or ():
                        finish_reason = choice.finish_reason or finish_reason
                        self._check_choice(choice)
                        if reasoning := _read_reasoning(choice.delta):
                            self._has_reasoned |= not reasoning.isspace()
                            yield Reasoned(len(reasoning))
                        if text := _read_text(choice.delta and choice.delta.content):
                            raw += text
                            yield Chunk(text)
        except (openai.APIConnectionError, *GARBLED):
            pass  # Broken off or garbled. The reply stands only if its end had arrived.
        except openai.APIError as error:
            raise self.explain(Rejected(200, error.body, {})) from None
        finally:
            self._has_reasoned |= begins_with_reasoning(raw)

        if finish_reason:
            ended = read_ending(str(finish_reason), usage, self._endpoint)
            # Some servers give no sign of reasoning but the tokens that it used up.
            self._has_reasoned |= ended.cut_off and not remove_reasoning(raw).strip()
            yield ended

    def _check_choice(self, choice: Any) -> None:
        if problem := getattr(choice, "error", None):
            raise self.explain(Rejected(200, problem, {}))
        if choice.delta and choice.delta.refusal:
            raise ModelError(Failure.REFUSAL, failures.REFUSAL)

    def _choose_options(self, request: Request, unsupported: Set[str]) -> dict[str, Any]:
        return openai_fields.choose_options(
            request, self._extra_fields, unsupported, must_reason=self.must_reason
        )

    def _measure_room(self, request: Request, unsupported: Set[str]) -> int:
        is_given = self.must_reason and REASONING_ROOM not in unsupported
        return self.measure_reasoning_room(request) if is_given else 0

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

        limit = request.max_tokens + self._measure_room(request, unsupported)
        fields: dict[str, Any] = {
            "messages": build_chat_messages(request),
            openai_fields.get_max_tokens_field(unsupported): limit,
            **openai_fields.choose_format(request, unsupported),
        }
        try:
            return await client.chat.completions.create(
                model=self._model,
                stream=True,
                extra_headers={} if self._endpoint.key else {"Authorization": openai.omit},
                extra_body=self._choose_options(request, unsupported),
                **fields,
            )
        except openai.APIStatusError as error:
            raise Rejected(error.status_code, error.body, dict(error.response.headers)) from None
        except openai.APIConnectionError as error:
            raise failures.explain_unreachable(self._endpoint, error) from None


def _counts_reasoning(usage: "CompletionUsage") -> bool:
    return read_count(usage, "completion_tokens_details", "reasoning_tokens") > 0


def _read_reasoning(delta: object) -> str:
    """Return a chunk's reasoning, from whichever field or typed block its server uses."""
    content = getattr(delta, "content", None)
    blocks = content if isinstance(content, list) else []
    places = [getattr(delta, field, None) for field in REASONING_FIELDS]
    places += [block.get("thinking") for block in blocks if isinstance(block, dict)]
    return max(map(_read_text, places), key=len)  # Some servers fill both fields.


def _read_text(content: object) -> str:
    """Return a chunk's story text. Some servers send typed blocks, reasoning among them."""
    if isinstance(content, list):
        blocks = (block for block in content if isinstance(block, dict))
        return "".join(block.get("text", "") for block in blocks if block.get("type") == "text")
    return content if isinstance(content, str) else ""


def _read_usage(usage: "CompletionUsage") -> Usage:
    return Usage(
        input_tokens=read_count(usage, "prompt_tokens"),
        output_tokens=read_count(usage, "completion_tokens"),
        cached_tokens=read_count(usage, "prompt_tokens_details", "cached_tokens"),
    )
