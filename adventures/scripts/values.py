"""What one run of a hook is given, and what comes of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Hook = Literal["input", "context", "output"]
HOOKS: tuple[Hook, ...] = ("input", "context", "output")


@dataclass(frozen=True)
class Texts:
    library: str = ""
    input: str = ""
    context: str = ""
    output: str = ""

    def has(self, hook: Hook) -> bool:
        return bool(getattr(self, hook).strip())

    @cached_property
    def source(self) -> str:
        return "\n".join((self.library, self.input, self.context, self.output))


class ScriptCard(BaseModel):
    """A story card, as AI Dungeon shows it to a script."""

    model_config = ConfigDict(frozen=True)

    id: str
    # With commas between them.
    keys: str = ""
    entry: str = ""
    type: str = ""
    title: str = ""
    description: str = ""


@dataclass(frozen=True)
class HookCall:
    hook: Hook
    # None withholds the text: the run then fails if the script makes any use of it.
    text: str | None
    state: Mapping[str, Any] = field(default_factory=dict)
    cards: Sequence[ScriptCard] = ()
    # Each is `{text, type}`, oldest first.
    history: Sequence[Mapping[str, str]] = ()
    info: Mapping[str, Any] = field(default_factory=dict)
    hearsay: Mapping[str, Any] = field(default_factory=dict)
    # The same seed gives the same `Math.random`, and the same ids to new cards.
    seed: str = ""


@dataclass(frozen=True)
class ScriptError:
    message: str
    # "library", or the name of a hook.
    text_name: str
    line: int | None = None
    # It ran out of time or memory, or the engine stopped.
    is_limit: bool = False

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line else ""
        return f"{self.text_name.capitalize()}{line}: {self.message}"


@dataclass(frozen=True)
class CardChanges:
    added: tuple[ScriptCard, ...] = ()
    updated: tuple[ScriptCard, ...] = ()
    removed: tuple[ScriptCard, ...] = ()


@dataclass(frozen=True)
class HookResult:
    """After an error, the text, state and cards are as they were given."""

    text: str
    state: Mapping[str, Any]
    cards: Sequence[ScriptCard]
    stop: bool = False
    card_changes: CardChanges = CardChanges()
    # From `hearsay.propose`, in the shape that `adventures.state.patches` reads.
    proposals: Sequence[Mapping[str, Any]] = ()
    log: Sequence[str] = ()
    error: ScriptError | None = None
    milliseconds: int = 0
