"""What archived values must look like, where a column's type doesn't say enough."""

from collections.abc import Callable
from typing import Annotated, Any

from django.db.models import Model
from pydantic import BaseModel, Field, TypeAdapter

from adventures.models import Adventure, Rulebook, Step
from adventures.state.definition import Definition
from adventures.state.dice import Roll
from adventures.state.rules import Outcome
from adventures.state.values import Change, Shared, Sheet
from memory.models import Summary
from personas.models import Rumor

# A block of this level would span more turns than any archive holds.
SUMMARY_LEVEL_LIMIT = 16


class Teller(BaseModel):
    slug: str | None
    name: str


def _require(shape: Any) -> Callable[[Any], object]:
    return TypeAdapter(shape).validate_python


# Each raises ValueError for a value that the game couldn't read.
SHAPES: dict[tuple[type[Model], str], Callable[[Any], object]] = {
    (Adventure, "answers"): _require(dict[str, str]),
    (Adventure, "overrides"): _require(dict[str, str]),
    (Rulebook, "definition"): Definition.model_validate_json,
    (Rumor, "chain"): _require(list[Teller]),
    (Rumor, "untold"): _require(dict[str, Annotated[float, Field(strict=True)]]),
    (Step, "changes"): _require(list[Change]),
    (Step, "outcomes"): _require(list[Outcome]),
    (Step, "roll"): _require(Roll),
    (Step, "shared"): Shared.model_validate_json,
    (Step, "sheet"): Sheet.model_validate_json,
    (Summary, "gists"): _require(dict[int, str]),
    (Summary, "level"): _require(Annotated[int, Field(ge=1, le=SUMMARY_LEVEL_LIMIT)]),
}
