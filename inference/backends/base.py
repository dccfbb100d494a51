"""The protocol that each backend implements, and helpers to build its requests."""

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Protocol

from inference.interface import Chunk, Failure, ModelError, Part, Request, Reset, Usage, Waiting

PART_SEPARATOR = "\n\n"


@dataclass(frozen=True)
class Begun:
    """Sent before any text. Its counts hold even if the reply is ended early."""

    # Only the prompt's counts.
    usage: Usage = Usage()  # noqa: RUF009 (frozen)
    # The server's limit allows for reasoning, so the guard must keep the reply to its length.
    has_extra_room: bool = False


@dataclass(frozen=True)
class Ended:
    """The model said that it was done. A stream without this was cut short."""

    usage: Usage = Usage()  # noqa: RUF009 (frozen)
    cut_off: bool = False


@dataclass(frozen=True)
class Reasoned:
    """The model sent this much reasoning, apart from its reply."""

    characters: int


# Each one resets the timeout, so a backend sends none for an empty delta.
RawEvent = Chunk | Reset | Waiting | Begun | Reasoned | Ended

# Resets the timeout while the request is queued or its prompt is being read.
HEARTBEAT = Chunk("")


class TransientError(ModelError):
    """A failure that may be gone on a second try."""

    def __init__(
        self,
        failure: Failure,
        message: str,
        wait_seconds: float | None = None,
        *,
        quotation: str = "",
    ) -> None:
        super().__init__(failure, message, quotation=quotation)
        self.wait_seconds = wait_seconds


class Backend(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def built_in(self) -> bool: ...

    @property
    def small(self) -> bool: ...

    @property
    def window_tokens(self) -> int | None: ...

    def generate(self, request: Request) -> AsyncGenerator[RawEvent]:
        """Make one attempt, and yield the text as it comes, reasoning tags and all."""


def join_prompt(request: Request) -> str:
    return request.system + "".join(part.text for part in request.parts)


def group_parts(request: Request) -> list[tuple[str, list[Part]]]:
    """Return each message's role and parts, without the blank parts that servers refuse."""
    parts = (part for part in request.parts if part.text.strip())
    return [(role, list(run)) for role, run in groupby(parts, key=lambda part: part.role)]


def build_chat_messages(request: Request) -> list[dict[str, str]]:
    system = [{"role": "system", "content": request.system}] if request.system.strip() else []
    return system + [
        {"role": role, "content": PART_SEPARATOR.join(part.text for part in parts)}
        for role, parts in group_parts(request)
    ]


def drop_lengths(schema: Any) -> Any:
    """llama.cpp unrolls a `maxLength` into its grammar, and fails on one of some thousands."""
    if isinstance(schema, Mapping):
        return {key: drop_lengths(value) for key, value in schema.items() if key != "maxLength"}
    return [drop_lengths(each) for each in schema] if isinstance(schema, list) else schema
