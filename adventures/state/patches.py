"""What a creator writes about the state: changes to make, and conditions to meet.

Both have the shape of the state itself, such as `{"quests": {"Find the chalice": "failed"}}`.
"""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from pydantic import Field, StrictBool, StringConstraints
from pydantic import ValidationError as PydanticError

from adventures.state.definition import Definition
from adventures.state.name_matching import find_name, find_spelling
from adventures.state.rules import apply_changes, show_value
from adventures.state.values import (
    Change,
    Name,
    Number,
    State,
    StateModel,
    Status,
    Text,
    Value,
    list_changes,
)

MOST_ENTRIES = 50
AMOUNTS = ("stats", "skills", "inventory")

_COMPARISON = re.compile(r"^([<>])(-?[0-9]{1,9})$")
_Difference = Annotated[str, StringConstraints(pattern=r"^[+-][0-9]{1,9}$")]
_Comparison = Annotated[str, StringConstraints(pattern=_COMPARISON.pattern)]


class _Patch(StateModel):
    name: Text = ""
    class_: Text = Field(default="", alias="class")
    location: Text = ""
    quests: dict[Name, Status | None] = {}
    fields: dict[Name, StrictBool | Number | Text | None] = {}


class _Effects(_Patch):
    stats: dict[Name, Number | _Difference] = {}
    skills: dict[Name, Number | _Difference] = {}
    inventory: dict[Name, Annotated[Number, Field(ge=0)] | _Difference | None] = {}


class _Conditions(_Patch):
    stats: dict[Name, Number | _Comparison] = {}
    skills: dict[Name, Number | _Comparison] = {}
    inventory: dict[Name, Annotated[Number, Field(ge=0)] | _Comparison | None] = {}


def validate_effects(written: object) -> None:
    _validate(written, _Effects, "a whole number, or a difference such as +2")


def validate_conditions(written: object) -> None:
    _validate(written, _Conditions, "a whole number, or a comparison such as >2")


def _validate(written: object, shape: type[_Patch], amounts: str) -> None:
    if not isinstance(written, dict):
        raise ValidationError('Give an object, such as {"quests": {"Find the ring": "done"}}.')
    if sum(len(each) if isinstance(each, dict) else 1 for each in written.values()) > MOST_ENTRIES:
        raise ValidationError(f"Give at most {MOST_ENTRIES} entries.")
    try:
        shape.model_validate(written, by_name=False)
    except PydanticError as error:
        fault = error.errors()[0]
        path = [str(step) for step in fault["loc"]]
        is_amount = path[0] in AMOUNTS and len(path) > 2 and path[2] != "[key]"
        why = f"Give {amounts}" if is_amount else fault["msg"]
        if fault["type"] == "extra_forbidden":
            why = "The state has no such part"
        raise ValidationError(f"{', '.join(path[:2])}: {why}.") from error


def list_effects(effects: Mapping[str, Any]) -> list[Change]:
    return [
        change.model_copy(update={"value": int(change.value), "relative": True})
        if change.section in AMOUNTS and isinstance(change.value, str)
        else change
        for change in _list_entries(effects, _Effects)
    ]


def meets(state: State, conditions: Mapping[str, Any]) -> bool:
    """Say whether the state meets every one of the conditions."""
    return all(_is_met(each, state) for each in _list_entries(conditions, _Conditions))


def find_effect_faults(effects: Mapping[str, Any], definition: Definition) -> list[str]:
    """Return why a world with this starting state could never make these changes."""
    # Whether there is enough to take away depends on the moment.
    changes = [
        change.model_copy(update={"value": 0}) if change.relative else change
        for change in list_effects(effects)
    ]
    return _find_faults(changes, definition)


def find_condition_faults(conditions: Mapping[str, Any], definition: Definition) -> list[str]:
    """Return why a world with this starting state could never meet these conditions."""
    changes = []
    for entry in _list_entries(conditions, _Conditions):
        field = definition.fields.get(find_spelling(entry.name, definition.fields) or "")
        if _COMPARISON.match(str(entry.value)):
            if entry.section in AMOUNTS:
                entry.value, entry.relative = 0, True
            elif entry.section == "fields" and field and type(field.value) is int:
                continue
        changes.append(entry)
    return _find_faults(changes, definition)


def describe_patch(patch: Mapping[str, Any]) -> list[str]:
    return [
        f"{each.name or each.section}: {show_value(each.value)}" for each in list_changes(patch)
    ]


def _find_faults(changes: list[Change], definition: Definition) -> list[str]:
    start = State(definition.start_shared(), definition.start_sheet())
    _, outcomes = apply_changes(start, changes, definition)
    return [f"{outcome.text}." for outcome in outcomes if outcome.rejected]


def _list_entries(written: Mapping[str, Any], shape: type[_Patch]) -> list[Change]:
    return list_changes(shape.model_validate(written).model_dump(exclude_unset=True))


def _is_met(wanted: Change, state: State) -> bool:
    actual = _look_up(wanted, state)
    if type(actual) is int and (comparison := _COMPARISON.match(str(wanted.value))):
        bound = int(comparison[2])
        return actual > bound if comparison[1] == ">" else actual < bound
    if isinstance(actual, str) and isinstance(wanted.value, str):
        return bool(find_name(wanted.value, [actual], loosely=wanted.section == "location"))
    return not actual if wanted.value is None else actual == wanted.value


def _look_up(entry: Change, state: State) -> Value | None:
    shared, sheet = state.shared, state.sheet
    if not entry.name:
        return {"name": sheet.name, "class": sheet.class_}.get(entry.section, shared.location)
    parts: dict[str, Mapping[str, Value]] = {
        "quests": shared.quests,
        "fields": shared.fields | sheet.fields,
        "stats": sheet.stats,
        "skills": sheet.skills,
        "inventory": sheet.inventory,
    }
    values, is_item = parts[entry.section], entry.section == "inventory"
    return values.get(find_name(entry.name, values) or "", 0 if is_item else None)
