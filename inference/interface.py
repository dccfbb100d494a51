"""The interface of every language model: requests, stream events and errors."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, Protocol

from django.conf import settings

# Reasoning counts toward the length limit, so a model that can't turn it off needs the room.
REASONING_ROOM_TOKENS = 4000
# At most this much of a window is kept free for it.
REASONING_SHARE_OF_WINDOW = 0.25


@dataclass(frozen=True)
class Part:
    """A piece of a prompt. Neighbouring parts with one role are sent as one message."""

    text: str
    role: Literal["user", "assistant"] = "user"
    # The prompt up to here is likely to come again, so it is worth caching.
    cache: bool = False


@dataclass(frozen=True)
class Request:
    system: str
    parts: tuple[Part, ...]
    max_tokens: int
    temperature: float | None = None
    stop: tuple[str, ...] = ()
    # A JSON schema that the reply should obey. The caller still validates it.
    schema: Mapping[str, Any] | None = None
    # How long the model may stay silent. A download or a load doesn't count.
    timeout_seconds: float = field(default_factory=lambda: settings.MODEL_TIMEOUT_SECONDS)
    # Upkeep gives way to play when the two share a model in this process.
    background: bool = False
    # Such as `top_p` or `min_p`. A backend leaves out those that its server doesn't take.
    samplers: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    # The part of `input_tokens` that was read from a cache.
    cached_tokens: int = 0
    # The server reported no counts, so these are Hearsay's own.
    estimated: bool = False


@dataclass(frozen=True)
class Chunk:
    text: str


@dataclass(frozen=True)
class Reset:
    """Discard the chunks so far: they were reasoning, or the call is starting again."""


@dataclass(frozen=True)
class Waiting:
    """The model is downloading or loading."""

    message: str
    fraction: float | None = None


@dataclass(frozen=True)
class Finished:
    """The last event of a call that worked."""

    text: str
    # Which model answered, in the form of `HEARSAY_MODEL`.
    model: str
    usage: Usage
    # The reply ran into `max_tokens`.
    cut_off: bool = False
    warnings: tuple[str, ...] = ()


Event = Chunk | Reset | Waiting | Finished


class Failure(StrEnum):
    WRONG_KEY = "wrong_key"
    RATE_LIMIT = "rate_limit"
    CONTEXT_OVERFLOW = "context_overflow"
    REFUSAL = "refusal"
    EMPTY = "empty_reply"
    CUT_SHORT = "cut_short"
    TIMEOUT = "timeout"
    UNAVAILABLE = "unavailable"
    MISCONFIGURED = "misconfigured"


class ModelError(Exception):
    """A call failed. The message is plain enough to show to a player, and holds no key."""

    def __init__(
        self, failure: Failure, message: str, *, quotation: str = "", is_lasting: bool = False
    ) -> None:
        joint = " Details: " if message.endswith(".") else ": "
        super().__init__(f"{message}{joint}{quotation}" if quotation else message)
        self.failure = failure
        # Trying again is no use, even if failures of this kind often pass.
        self.is_lasting = is_lasting
        # For logs: what the model's server or engine said may echo the prompt.
        self.without_quotation = message


class LanguageModel(Protocol):
    @property
    def name(self) -> str:
        """The model, in the form of `HEARSAY_MODEL`."""

    @property
    def built_in(self) -> bool:
        """Whether it runs in this process."""

    @property
    def small(self) -> bool:
        """Whether it is too small to follow a format or to summarize."""

    def stream(self, request: Request) -> AsyncGenerator[Event]:
        """Yield events up to a `Finished`, or raise `ModelError`.

        Cancelling the task or closing the generator ends the model's work.
        """


def get_window(model: LanguageModel) -> int | None:
    """Return how many tokens a prompt and its reply may take together, if the model tells."""
    window: int | None = getattr(model, "window_tokens", None)
    if window and getattr(model, "must_reason", False):
        return window - min(REASONING_ROOM_TOKENS, int(window * REASONING_SHARE_OF_WINDOW))
    return window
