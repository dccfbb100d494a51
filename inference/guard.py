"""Wrap any backend with a timeout, one retry, output filtering and usage counts."""

import asyncio
import json
import math
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace

from inference.backends import failures
from inference.backends.base import (
    PART_SEPARATOR,
    Backend,
    Begun,
    Ended,
    RawEvent,
    Reasoned,
    TransientError,
    join_prompt,
)
from inference.interface import (
    REASONING_ROOM_TOKENS,
    Chunk,
    Event,
    Failure,
    Finished,
    ModelError,
    Request,
    Reset,
    Usage,
    Waiting,
)
from inference.output_filter import OutputFilter
from inference.tokens import count_tokens
from metrics.series import MODEL_SECONDS
from prose.messages import gettext_noop

RETRY_DELAY_SECONDS = 0.3
# Past this, a player is better served by an error than by a silent wait.
MAX_RETRY_DELAY_SECONDS = 30.0
# A server that ignores the length limit is stopped this far beyond it.
RUNAWAY_FACTOR = 8
RUNAWAY_MARGIN_CHARACTERS = 4000
RUNAWAY_REASONING_CHARACTERS = REASONING_ROOM_TOKENS * RUNAWAY_FACTOR
# Where Hearsay keeps a reply to its length, it allows for its own count running high.
ESTIMATE_MARGIN = 1.15
# No tokenizer packs prose this tightly, so a server that claims to has dropped some of it.
IMPLAUSIBLE_CHARACTERS_PER_TOKEN = 6
IMPLAUSIBLE_SHARE_OF_ESTIMATE = 0.2
# No server's context is so short that it would cut a prompt below this.
MIN_TRUNCATED_PROMPT_TOKENS = 500
MAX_PLAUSIBLE_TOKENS = 100_000_000


class GuardedModel:
    """Makes a `Backend` into a `LanguageModel`."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @property
    def name(self) -> str:
        return self._backend.name

    @property
    def built_in(self) -> bool:
        return self._backend.built_in

    @property
    def small(self) -> bool:
        return self._backend.small

    @property
    def window_tokens(self) -> int | None:
        return self._backend.window_tokens

    @property
    def must_reason(self) -> bool:
        """Whether the model has turned out to reason although it was asked not to."""
        return getattr(self._backend, "must_reason", False)

    @property
    def notes(self) -> list[str]:
        """What calls so far have shown that the host should know."""
        return getattr(self._backend, "notes", [])

    async def stream(self, request: Request) -> AsyncGenerator[Event]:
        began, outcome = time.monotonic(), "stopped"
        try:
            async with aclosing(self._attempt_twice(_add_schema_to_prompt(request))) as events:
                async for event in events:
                    if isinstance(event, Finished):
                        outcome = "done"
                    yield event
        except ModelError as error:
            outcome = error.failure
            raise
        finally:
            MODEL_SECONDS.observe(time.monotonic() - began, self.name, outcome)

    async def _attempt_twice(self, request: Request) -> AsyncGenerator[Event]:
        has_shown_text = False
        try:
            async with aclosing(self._attempt(request)) as events:
                async for event in events:
                    has_shown_text |= isinstance(event, Chunk)
                    yield event
            return
        except TransientError as error:
            delay = RETRY_DELAY_SECONDS if error.wait_seconds is None else error.wait_seconds
            if delay > min(MAX_RETRY_DELAY_SECONDS, request.timeout_seconds):
                raise

        if has_shown_text:
            yield Reset()
        await asyncio.sleep(delay)
        async with aclosing(self._attempt(request)) as events:
            async for event in events:
                yield event

    async def _attempt(self, request: Request) -> AsyncGenerator[Event]:
        draft = OutputFilter(request.stop)
        max_characters = request.max_tokens * RUNAWAY_FACTOR + RUNAWAY_MARGIN_CHARACTERS
        # For all that the model sends, shown or not.
        room = full_room = max_characters + RUNAWAY_REASONING_CHARACTERS
        begun, ended = Begun(), None
        async with aclosing(self._backend.generate(request)) as events:
            while ended is None:
                match event := await _await_next(events, request.timeout_seconds):
                    case Ended():
                        ended = event
                    case Begun():
                        begun = event
                        # JSON is of no use unless it is whole.
                        if begun.has_extra_room and not request.schema:
                            draft.max_tokens = math.ceil(request.max_tokens * ESTIMATE_MARGIN)
                    case Waiting():
                        yield event
                    case Reset():
                        draft, room = OutputFilter(request.stop), full_room
                        yield event
                    case Reasoned(characters):
                        room -= characters
                    case Chunk(text) if text:
                        for change in draft.add(text[:room]):
                            yield change
                        room -= len(text)
                is_too_long = room <= 0 or draft.reached_limit or len(draft.text) > max_characters
                if draft.reached_stop or is_too_long:
                    ended = Ended(begun.usage, cut_off=not draft.reached_stop)

        for change in draft.finish():
            yield change
        yield self._conclude(request, draft, ended)

    def _conclude(self, request: Request, draft: OutputFilter, ended: Ended) -> Finished:
        if not draft.text:
            raise ModelError(
                Failure.EMPTY,
                gettext_noop(
                    "The model spent the whole reply on reasoning. Raise the reply length, or "
                    "turn its reasoning off."
                )
                if ended.cut_off
                else gettext_noop("The model sent an empty reply."),
            )
        prompt = join_prompt(request)
        read, written = map(_check_count, (ended.usage.input_tokens, ended.usage.output_tokens))
        usage = Usage(
            read or count_tokens(prompt),
            written or count_tokens(draft.raw),
            _check_count(ended.usage.cached_tokens),
            estimated=ended.usage.estimated or not (read and written),
        )
        warnings = _warn_of_truncation(prompt, usage.input_tokens)
        cut_off = (ended.cut_off and not draft.reached_stop) or draft.reached_limit
        return Finished(draft.text, self.name, usage, cut_off, warnings)


def _add_schema_to_prompt(request: Request) -> Request:
    """Some servers ignore a schema. Others make a grammar of it, which the model can't read."""
    if not request.schema:
        return request
    instruction = f"Reply with only JSON that fits this schema: {json.dumps(request.schema)}"
    return replace(request, system=f"{request.system}{PART_SEPARATOR}{instruction}".lstrip())


async def _await_next(events: AsyncGenerator[RawEvent], timeout_seconds: float) -> RawEvent:
    try:
        async with asyncio.timeout(timeout_seconds):
            return await anext(events)
    except StopAsyncIteration:
        raise TransientError(Failure.CUT_SHORT, failures.CUT_SHORT) from None
    except TimeoutError:
        raise ModelError(
            Failure.TIMEOUT,
            gettext_noop("The model sent nothing for %(timeout_seconds)s seconds.")
            % {"timeout_seconds": f"{timeout_seconds:g}"},
        ) from None


def _check_count(tokens: int) -> int:
    """Return a count that a server reported, or 0 if it can't be true."""
    return tokens if 0 < tokens <= MAX_PLAUSIBLE_TOKENS else 0


def _warn_of_truncation(prompt: str, read_tokens: int) -> tuple[str, ...]:
    sent_tokens = count_tokens(prompt)
    fewest_plausible = max(
        len(prompt) / IMPLAUSIBLE_CHARACTERS_PER_TOKEN, sent_tokens * IMPLAUSIBLE_SHARE_OF_ESTIMATE
    )
    if sent_tokens < MIN_TRUNCATED_PROMPT_TOKENS or read_tokens >= fewest_plausible:
        return ()
    return (
        gettext_noop(
            "The model's server read only %(read_tokens)s of about %(sent_tokens)s "
            "tokens, so it is probably cutting the prompt. Raise its context length, or "
            "lower this adventure's."
        )
        % {"read_tokens": f"{read_tokens:,}", "sent_tokens": f"{sent_tokens:,}"},
    )
