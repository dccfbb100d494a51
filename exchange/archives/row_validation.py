"""Read an archive's rows, and validate every value. Nothing in the file is trusted."""

import json
import math
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from typing import IO, Annotated, Any

from django.core.exceptions import ValidationError
from django.db import models
from django.db.models import Model
from pydantic import BaseModel, Field, TypeAdapter

from adventures.cards.kept_options import read_card_options, read_persona_options
from adventures.models import Adventure, Card, Firing, Rulebook, Step
from adventures.state.definition import Definition
from adventures.state.dice import Roll
from adventures.state.private import Private
from adventures.state.rules import Outcome
from adventures.state.values import Change, Shared, Sheet
from exchange import limits
from exchange.archives.file_format import Damaged, Reader, Table, TooNew, decode_value
from exchange.archives.tables import MODELS, VERSION, get_fields, name_table
from exchange.decoding import parse_json
from exchange.field_limits import quote
from memory.models import Summary
from personas.models import Persona, Rumor
from turns.models import Turn

Row = dict[str, Any]

# Far enough inside the calendar that no time zone or sum overflows it.
YEARS = range(2, 9_000)
# No database stores these: a NUL, or half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_MODELS_BY_TABLE = {name_table(model): model for model in MODELS}
# The JSON types of a kind of field. The first match holds, and all other kinds are text.
_JSON_TYPES: dict[type, tuple[type, ...]] = {
    models.JSONField: (dict, list),
    models.BooleanField: (bool,),
    models.IntegerField: (int,),
    models.FloatField: (float, int),
}

# A block of this level would span more turns than any archive holds.
SUMMARY_LEVEL_LIMIT = 16


class ArchiveReader(Reader):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, unpacked_limit_mb=limits.UNPACKED_LIMIT_MB)
        version = self.header.get("version")
        if not isinstance(version, int):
            raise Damaged("its header has no version")
        if version > VERSION:
            raise TooNew("archive", f"its format is version {version}")

    def read_models(self) -> Iterator[tuple[type[models.Model], Iterator[Row]]]:
        """Yield each table with its rows. A column that an older archive lacks has its default."""
        to_come = list(MODELS)
        for table in self.read_tables():
            if (model := _MODELS_BY_TABLE.get(table.name)) is None:
                raise TooNew("archive", f"it has the table {quote(ascii(table.name))}")
            if unknown := set(table.columns) - get_fields(model).keys():
                raise TooNew("archive", f"{table.name} has the column {quote(ascii(min(unknown)))}")
            if model not in to_come:
                raise Damaged(f"the table {table.name} is out of order")
            del to_come[: to_come.index(model) + 1]
            yield model, self._check_rows(model, table)

    def _check_rows(self, model: type[models.Model], table: Table) -> Iterator[Row]:
        fields = get_fields(model)
        checks = {name: _build_check(field) for name, field in fields.items()}
        for values in table.rows:
            given, row = dict(zip(table.columns, values, strict=True)), {}
            for name, field in fields.items():
                try:
                    if name in given or field.primary_key:
                        row[name] = checks[name](given.get(name))
                    elif (default := field.get_default()) is not None or field.null:
                        row[name] = default
                    else:
                        raise ValueError
                except (ArithmeticError, TypeError, ValidationError, ValueError):
                    place = f"{table.name} on line {self.line_number:,}"
                    raise Damaged(f"the {field.name} of {place} isn't valid") from None
            if model is Card and "prompt_position" not in given:
                row |= read_card_options(row["extras"])
            elif model is Persona and "note" not in given:
                row |= read_persona_options(row["extras"])
            yield row


@cache
def _build_check(field: "models.Field[Any, Any]") -> Callable[[Any], Any]:
    stored = field.target_field if isinstance(field, models.ForeignKey) else field
    types = next((types for kind, types in _JSON_TYPES.items() if isinstance(stored, kind)), (str,))
    if isinstance(field, models.JSONField) and field.has_default():
        types = (type(field.get_default()),)
    choices = {value for value, _ in field.flatchoices}
    validators = [*field.validators, *filter(None, [SHAPES.get((field.model, field.name))])]

    def check(value: Any) -> Any:
        if value is None and field.null:
            return None
        if type(value) not in types:
            raise TypeError
        if isinstance(field, models.JSONField):
            value = parse_json(json.dumps(value))
        value = decode_value(stored, value)
        if not _is_storable(value):
            raise ValueError
        if value != "" or not field.blank:
            if choices and value not in choices:
                raise ValueError
            for validate in validators:
                validate(value)
        return value

    return check


def _is_storable(value: Any) -> bool:
    if isinstance(value, str):
        return not _UNSTORABLE.search(value)
    if isinstance(value, datetime):
        return value.tzinfo is not None and value.year in YEARS
    return not isinstance(value, float) or math.isfinite(value)


class Teller(BaseModel):
    slug: str | None
    name: str


class DoneAction(BaseModel):
    name: str
    arguments: dict[str, Any]


def _require(shape: Any) -> Callable[[Any], object]:
    return TypeAdapter(shape).validate_python


# Each raises ValueError for a value that the game couldn't read.
SHAPES: dict[tuple[type[Model], str], Callable[[Any], object]] = {
    (Adventure, "answers"): _require(dict[str, str]),
    (Adventure, "overrides"): _require(dict[str, str]),
    (Firing, "chain"): _require(list[str]),
    (Rulebook, "definition"): Definition.model_validate_json,
    (Rumor, "chain"): _require(list[Teller]),
    (Rumor, "claims"): _require(list[str]),
    (Rumor, "untold"): _require(dict[str, Annotated[float, Field(strict=True)]]),
    (Step, "changes"): _require(list[Change]),
    (Step, "outcomes"): _require(list[Outcome]),
    (Step, "private"): Private.model_validate_json,
    (Step, "roll"): _require(Roll),
    (Step, "shared"): Shared.model_validate_json,
    (Step, "sheet"): Sheet.model_validate_json,
    (Turn, "actions"): _require(list[DoneAction]),
    (Summary, "gists"): _require(dict[int, str]),
    (Summary, "level"): _require(Annotated[int, Field(ge=1, le=SUMMARY_LEVEL_LIMIT)]),
}
