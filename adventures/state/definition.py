"""A world's starting state, with the types and limits of its values."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from django.core.exceptions import ValidationError
from pydantic import Field, StrictBool, model_validator
from pydantic import ValidationError as PydanticError

from adventures.state.definition_rows import LABELS, TABLES, name_row
from adventures.state.values import (
    NUMBER_LIMIT,
    SHARED_TOKENS,
    SHEET_TOKENS,
    TEXT_LIMIT,
    Name,
    Number,
    Shared,
    Sheet,
    StateModel,
    Status,
    Text,
    Value,
)
from adventures.world_questions import fill_answers
from inference.tokens import count_tokens

CHOICE_LIMIT = 8
TRIGGER_LIMIT = 50

_KINDS = {bool: "true or false", int: "a whole number", str: "text"}


class Entry(StateModel):
    """A starting value, which fixes the type, with its bounds. A bare value is short for one."""

    value: StrictBool | Number | Text = 0
    min: Number = 0
    max: Number | None = None

    @model_validator(mode="before")
    @classmethod
    def expand(cls, written: Any) -> Any:
        return written if isinstance(written, dict) else {"value": written}

    @model_validator(mode="after")
    def check_start(self) -> Self:
        if fault := self.find_fault(self.value):
            raise ValueError(f"The value {fault}")
        return self

    def find_fault(self, value: Value) -> str:
        """Return why the entry can't hold this value, or ""."""
        if type(value) is not type(self.value):
            return f"must be {_KINDS[type(self.value)]}"
        if type(value) is int:
            most = NUMBER_LIMIT if self.max is None else self.max
            if value < self.min:
                return f"can't go below {self.min}"
            if value > most:
                return f"can't go above {most}"
        return ""


class Stat(Entry):
    value: Number = 0


class Skill(Stat):
    min: Number = -100
    triggers: Annotated[list[Name], Field(max_length=TRIGGER_LIMIT)] = []


class WorldField(Entry):
    choices: Annotated[list[Name], Field(max_length=CHOICE_LIMIT)] = []
    shared: bool = False

    def find_fault(self, value: Value) -> str:
        if self.choices and value not in self.choices:
            return f"must be one of {', '.join(self.choices)}"
        return super().find_fault(value)


class Dice(StateModel):
    """A check succeeds when one die and the skill together reach the difficulty."""

    sides: Annotated[int, Field(ge=2, le=100)] = 20
    difficulty: Number = 12


class Definition(StateModel):
    name: Text = ""
    class_: Text = Field(default="", alias="class")
    location: Text = ""
    stats: dict[Name, Stat] = {}
    skills: dict[Name, Skill] = {}
    inventory: dict[Name, Annotated[Number, Field(gt=0)]] = {}
    quests: dict[Name, Status] = {}
    fields: dict[Name, WorldField] = {}
    dice: Dice | None = None

    def start_shared(self) -> Shared:
        fields = {name: field.value for name, field in self.fields.items() if field.shared}
        return Shared(location=self.location, quests=self.quests, fields=fields)

    def start_sheet(self) -> Sheet:
        return Sheet(
            class_=self.class_,
            stats={name: stat.value for name, stat in self.stats.items()},
            skills={name: skill.value for name, skill in self.skills.items()},
            inventory=self.inventory,
            fields={name: field.value for name, field in self.fields.items() if not field.shared},
        )

    def list_texts(self) -> list[str]:
        """Return the texts in which a `${question}` is filled in."""
        values = [str(field.value) for field in self.get_free_texts()]
        return [self.name, self.class_, self.location, *self.inventory, *self.quests, *values]

    def fill(self, answers: Mapping[str, str]) -> "Definition":
        """Return a copy with the answers in place of their questions, cut to fit."""

        def fill_text(text: str) -> str:
            return " ".join(fill_answers(text, answers).split())[:TEXT_LIMIT].rstrip()

        filled = self.model_copy(deep=True)
        filled.name, filled.class_ = fill_text(self.name), fill_text(self.class_)
        filled.location = fill_text(self.location)
        filled.inventory = {fill_text(name): count for name, count in self.inventory.items()}
        filled.quests = {fill_text(name): status for name, status in self.quests.items()}
        for field in filled.get_free_texts():
            field.value = fill_text(str(field.value))
        return filled

    def get_free_texts(self) -> list[WorldField]:
        return [f for f in self.fields.values() if isinstance(f.value, str) and not f.choices]


def validate_definition(written: object) -> None:
    """Refuse a starting state that is malformed, or too large to be in every prompt."""
    try:
        definition = Definition.model_validate(written)
    except PydanticError as error:
        raise ValidationError([_describe_fault(fault) for fault in error.errors()]) from error
    choices = "|".join(choice for field in definition.fields.values() for choice in field.choices)
    for what, size, limit in (
        ("A player's sheet", definition.start_sheet().measure(), SHEET_TOKENS),
        ("The shared state", definition.start_shared().measure(), SHARED_TOKENS),
        ("The text of the choices", count_tokens(choices), SHARED_TOKENS // 2),
    ):
        if size > limit:
            raise ValidationError(f"{what} takes {size:,} tokens. The limit is {limit:,}.")


def _describe_fault(fault: Mapping[str, Any]) -> str:
    path = [str(step) for step in fault["loc"]]
    depth = 2 if path and path[0] in TABLES else 1
    row = name_row(".".join(path[:depth])) if path else "The starting state"
    parts = [LABELS.get(step, step) for step in path[depth : depth + 1] if step != "[key]"]
    return f"{', '.join([row, *parts])}: {fault['msg'].removeprefix('Value error, ')}."
