"""Shorten or clamp imported values to fit their model fields, with a warning for each."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from adventures.models import World
from adventures.models.cards import KEY_LENGTH, KEYS_LIMIT
from exchange.bundles import Bundle

# Both databases store this much in any integer column that can be negative.
INTEGER_LIMIT = 2**31 - 1
SMALL_INTEGER_LIMIT = 2**15 - 1
LABEL_LENGTH = 40


def fit_bundle(bundle: Bundle) -> None:
    world = World(**bundle.world)
    for row in [world, *(member.persona for member in bundle.cast), *bundle.cards]:
        for note in list(_fit_row(row)):
            bundle.warnings.append(f"{type(row).__name__} {quote(row)}: {note}")
    bundle.world = {field: getattr(world, field) for field in bundle.world}


def quote(thing: object) -> str:
    return f"“{shorten(str(thing), LABEL_LENGTH)}”"


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _fit_row(row: models.Model) -> Iterator[str]:
    for field in _list_fields(type(row), models.TextField):
        if field.max_length and len(getattr(row, field.name)) > field.max_length:
            yield (
                f"its {field.verbose_name} is kept whole, but is longer than the "
                f"{field.max_length:,} characters that the editor saves."
            )
    for field in _list_fields(type(row), models.CharField):
        if len(text := getattr(row, field.name)) > field.max_length:
            setattr(row, field.name, shorten(text, field.max_length))
            yield f"its {field.verbose_name} was shortened to {field.max_length} characters."
    for field in _list_fields(type(row), models.IntegerField):
        least, most = _find_range(field)
        if (number := getattr(row, field.name)) is not None and not least <= number <= most:
            setattr(row, field.name, nearest := max(least, min(number, most)))
            yield f"its {field.verbose_name} is out of range, and became {nearest:,}."
    for name in ("keys", "secondary_keys"):
        keys = getattr(row, name, [])
        if (usable := [key for key in keys if len(key) <= KEY_LENGTH][:KEYS_LIMIT]) != keys:
            setattr(row, name, usable)
            yield f"only {KEYS_LIMIT} keys of up to {KEY_LENGTH:,} characters each are used."


@cache
def _list_fields(model: type[models.Model], kind: type) -> list[Any]:
    return [each for each in model._meta.fields if isinstance(each, kind) and not each.primary_key]


@cache
def _find_range(field: "models.IntegerField[int, int]") -> tuple[int, int]:
    is_small = isinstance(field, models.SmallIntegerField)
    least, most = -INTEGER_LIMIT, SMALL_INTEGER_LIMIT if is_small else INTEGER_LIMIT
    for validator in field.validators:
        limit: Any = getattr(validator, "limit_value", None)
        if isinstance(validator, MinValueValidator):
            least = max(least, limit)
        elif isinstance(validator, MaxValueValidator):
            most = min(most, limit)
    return least, most
