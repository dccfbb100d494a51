"""A form field for changes to the game state, or conditions on it, as rows that need no code."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from adventures.state.definition import Definition
from adventures.state.name_matching import find_spelling
from adventures.state.patches import AMOUNTS, MOST_ENTRIES
from adventures.state.rules import STATUSES, show_value
from adventures.state.values import Value, list_changes

SPARE_ROWS = 2
PARTS = {
    "quests": "Quest",
    "fields": "Field",
    "inventory": "Item",
    "stats": "Stat",
    "skills": "Skill",
    "location": "Location",
    "class": "Class",
    "name": "Name",
}
UNNAMED_PARTS = ("location", "class", "name")

_FLAGS = {"yes": True, "true": True, "no": False, "false": False}
_NUMBER = re.compile(r"-?[0-9]{1,10}")


class Row(NamedTuple):
    part: str = ""
    name: str = ""
    value: str = ""


class StateRowsWidget(forms.Widget):
    use_fieldset = True
    definition = Definition()

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[Row]:
        columns = (data.getlist(f"{name}_{column}") for column in Row._fields)
        rows = (Row(*map(str.strip, cells)) for cells in zip(*columns, strict=False))
        return [row for row in rows if row.name or row.value]

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return f"{name}_part" not in data

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        world = self.definition
        choices = (choice for field in world.fields.values() for choice in field.choices)
        context = {
            "name": name,
            "rows": [*(value or ()), *[Row()] * SPARE_ROWS],
            "parts": PARTS,
            "names": [*world.quests, *world.fields, *world.inventory, *world.stats, *world.skills],
            "values": dict.fromkeys([*STATUSES, "yes", "no", *choices]),
        }
        return render_to_string("admin/studio/_state_rows.html", context)


class StateRowsField(forms.Field):
    widget = StateRowsWidget

    def __init__(self, *, has_differences: bool = False, **kwargs: Any) -> None:
        super().__init__(required=False, **kwargs)
        self.has_differences = has_differences

    def use_world(self, state: Mapping[str, Any]) -> None:
        self.widget.definition = Definition.model_validate(state)

    def prepare_value(self, value: Any) -> Any:
        return _list_rows(value) if isinstance(value, dict) else value

    def has_changed(self, initial: Any, data: Any) -> bool:
        return bool(_list_rows(initial or {}) != data)

    def to_python(self, value: Sequence[Row] | None) -> dict[str, Any]:
        if len(rows := value or ()) > MOST_ENTRIES:
            raise forms.ValidationError(f"Give at most {MOST_ENTRIES} rows.")
        patch: dict[str, Any] = {}
        for row in rows:
            if row.part not in PARTS:
                raise forms.ValidationError(f"Choose what “{row.name or row.value}” is.")
            is_unnamed = row.part in UNNAMED_PARTS
            entries = patch if is_unnamed else patch.setdefault(row.part, {})
            if (key := row.part if is_unnamed else row.name) in entries:
                raise forms.ValidationError(f"Two rows are about “{key}”. Remove one.")
            entries[key] = (row.value or row.name) if is_unnamed else self._read_value(row)
        return patch

    def _read_value(self, row: Row) -> Value | None:
        text = row.value
        if row.part == "quests":
            return text.lower() or None
        if row.part == "fields":
            fields = self.widget.definition.fields
            field = fields.get(find_spelling(row.name, fields) or "")
            if field is None or isinstance(field.value, str):
                return text
            if isinstance(field.value, bool):
                return _FLAGS.get(text.lower(), text)
        text = text.replace(" ", "")
        is_difference = self.has_differences and row.part in AMOUNTS and text.startswith("-")
        return int(text) if _NUMBER.fullmatch(text) and not is_difference else text or None


def _list_rows(patch: Mapping[str, Any]) -> list[Row]:
    return [
        Row(each.section, each.name, "" if each.value in (None, "") else show_value(each.value))
        for each in list_changes(patch)
    ]
