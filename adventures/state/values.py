"""The game state as typed values: a part that everyone shares, and a sheet for each player."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StrictInt

from inference.tokens import count_tokens
from prose.cleaning import clean_text

TEXT_LIMIT = 80
NUMBER_LIMIT = 1_000_000_000
# Small enough that the whole state fits in the smallest context.
SHEET_TOKENS = 320
SHARED_TOKENS = 180


def _make_one_line(value: object) -> object:
    return " ".join(clean_text(value).split()) if isinstance(value, str) else value


Text = Annotated[str, Field(max_length=TEXT_LIMIT), BeforeValidator(_make_one_line)]
Name = Annotated[str, Field(min_length=1, max_length=TEXT_LIMIT), BeforeValidator(_make_one_line)]
Number = Annotated[StrictInt, Field(ge=-NUMBER_LIMIT, le=NUMBER_LIMIT)]
Status = Literal["active", "done", "failed"]
Value = bool | int | str
Section = Literal["name", "class", "location", "stats", "skills", "inventory", "quests", "fields"]


class StateModel(BaseModel):
    model_config = ConfigDict(extra="forbid", validate_by_name=True, serialize_by_alias=True)


class Part(StateModel):
    fields: dict[str, Value] = {}

    def measure(self) -> int:
        """Return about how many tokens it takes in a prompt."""
        return count_tokens(" ".join(_write_out(value) for _, value in self))


class Shared(Part):
    location: str = ""
    quests: dict[str, Status] = {}


class Sheet(Part):
    # Empty while the player's own name serves.
    name: str = ""
    class_: str = Field(default="", validation_alias="class", serialization_alias="class")
    stats: dict[str, int] = {}
    skills: dict[str, int] = {}
    inventory: dict[str, int] = {}


@dataclass(frozen=True)
class State:
    """The game as one player has it."""

    shared: Shared
    sheet: Sheet

    def copy(self) -> "State":
        return State(self.shared.model_copy(deep=True), self.sheet.model_copy(deep=True))


class Change(StateModel):
    """Set one entry, or with `relative` add to it. No value removes it."""

    section: Section
    name: str = ""
    value: StrictBool | StrictInt | str | None = None
    relative: bool = False
    # For "my sword", which is gained only by a player who doesn't hold it at that point.
    unless_held: bool = False
    # The reply that proposed it was edited, and no longer tells of it.
    taken_back: bool = False

    @property
    def subject(self) -> str:
        """The name of the item, stat or quest, or else the new place, name or class."""
        return self.name or str(self.value or "")


def list_changes(sections: Mapping[str, Any], *, relative: bool = False) -> list[Change]:
    """Flatten `{section: value or {name: value}}`. With `relative`, amounts are differences."""
    return [
        Change.model_validate(
            {
                "section": section,
                "name": name,
                "value": value,
                "relative": relative and section in ("stats", "skills", "inventory"),
            }
        )
        for section, entries in sections.items()
        for name, value in (entries.items() if isinstance(entries, dict) else [("", entries)])
    ]


def _write_out(value: str | Mapping[str, Value]) -> str:
    if isinstance(value, str):
        return value
    return ", ".join(f"{name} ({each})" for name, each in value.items())
