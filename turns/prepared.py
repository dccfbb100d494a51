"""Reads whose SQL is built once, for the few large ones that every turn makes.

Django takes far longer to build such a read's SQL than the database takes to run it. Everything
else uses plain querysets.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import is_dataclass
from datetime import UTC, datetime
from functools import lru_cache, partial, wraps
from inspect import signature
from itertools import count, islice
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import BooleanField, DateTimeField, Field, QuerySet, UUIDField
from django.db.models.expressions import RawSQL

CACHED_SHAPES = 64

P = ParamSpec("P")
Row = TypeVar("Row")

_ADAPTERS: "dict[type, Field[Any, Any]]" = {UUID: UUIDField(), datetime: DateTimeField()}


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Turn a function that builds a queryset into one that returns its rows.

    `build` runs once for each shape of call, and gets placeholders for its positional arguments:
    numbers, texts, UUIDs, times, collections of those for `__in`, and dataclasses of all these. So
    it may only pass them to lookups, or test for None and for an empty collection, which are kept.
    Keyword arguments come as they are too, and are for the likes of a limit.

    The queryset may have `select_related` and `annotate`. One that ends in `values` or
    `values_list` is built anew for every call, so use `prepared_rows` for tuples. So is one that
    locks, because Django checks for a transaction as it builds the SQL.
    """
    return _prepare(build, None)


def prepared_rows(row: type[Row], build: Callable[P, QuerySet[Any]]) -> Callable[P, list[Row]]:
    """Like `prepared`, but return named tuples, whose fields name the columns to read."""
    return _prepare(build, row)


def _prepare(build: Callable[P, QuerySet[Any, Any]], row: Any) -> Callable[P, list[Any]]:
    # A queryset would read an id that is given as text. SQLite would silently find nothing for it.
    parameters = signature(build).parameters.values()
    uuids = {number for number, each in enumerate(parameters) if each.annotation is UUID}

    @lru_cache(maxsize=CACHED_SHAPES)
    def plan(shapes: tuple[Hashable, ...], constants: tuple[tuple[str, Any], ...]) -> _Plan | None:
        slots = map(_Slot, count())
        queryset = build(*[_make_placeholder(shape, slots) for shape in shapes], **dict(constants))
        is_fixed = queryset.query.default_cols and not queryset.query.select_for_update
        return _Plan(queryset, row) if is_fixed else None

    @wraps(build)
    def read(*args: P.args, **kwargs: P.kwargs) -> list[Any]:
        values: list[Any] = []
        given = (UUID(a) if n in uuids and isinstance(a, str) else a for n, a in enumerate(args))
        shapes = tuple(_take_apart(argument, values) for argument in given)
        planned = plan(shapes, tuple(kwargs.items()))
        if planned:
            return planned.run(values)
        queryset = build(*args, **kwargs)
        return list(map(row._make, queryset.values_list(*row._fields)) if row else queryset)

    return read


class _Slot(NamedTuple):
    number: int


class _Plan:
    """A queryset's SQL, and how to turn the rows of a cursor into what the queryset would give."""

    def __init__(self, queryset: QuerySet[Any], row: Any) -> None:
        query, model = queryset.query, queryset.model
        if row:
            columns, self._make = row._fields, row._make
        else:
            related = query.select_related if isinstance(query.select_related, dict) else {}
            loader = _Loader(model, related, list(query.annotation_select))
            columns, self._make = loader.columns, loader.load
        fields = [
            query.annotations[name].output_field
            if name in query.annotations
            else _find_field(model, name)
            for name in columns
        ]
        self._converters = [(n, c) for n, c in enumerate(map(_find_converter, fields)) if c]
        try:
            self._sql, self._params = queryset.values_list(*columns).query.sql_with_params()
        except EmptyResultSet:
            self._sql, self._params = "", ()

    def run(self, values: list[Any]) -> list[Any]:
        if not self._sql:
            return []
        values = [
            field.get_db_prep_value(v, connection) if (field := _ADAPTERS.get(type(v))) else v
            for v in values
        ]
        params = [values[p.number] if isinstance(p, _Slot) else p for p in self._params]
        with connection.cursor() as cursor:
            cursor.execute(self._sql, params)
            rows = list(map(list, cursor.fetchall()))
        for row in rows:
            for number, convert in self._converters:
                if row[number] is not None:
                    row[number] = convert(row[number])
        return [self._make(iter(row)) for row in rows]


class _Loader:
    """Makes an instance from a row: its fields, its annotations, then each related instance."""

    def __init__(
        self, model: Any, related: dict[str, Any], annotations: Sequence[str] = ()
    ) -> None:
        self._model, self._annotations = model, annotations
        self._names = [field.attname for field in model._meta.concrete_fields]
        self._related = {
            name: _Loader(model._meta.get_field(name).related_model, deeper)
            for name, deeper in related.items()
        }
        self.columns = [*self._names, *annotations]
        for name, loader in self._related.items():
            self.columns += [f"{name}__{column}" for column in loader.columns]

    def load(self, row: Iterator[Any]) -> Any:
        instance = self._model.from_db("default", self._names, [*islice(row, len(self._names))])
        for name in self._annotations:
            setattr(instance, name, next(row))
        for name, loader in self._related.items():
            if related := loader.load(row):
                setattr(instance, name, related)
        return None if instance.pk is None else instance


def _find_field(model: Any, path: str) -> Any:
    for name in path.split("__"):
        field = model._meta.get_field(name)
        model = field.related_model
    return field


def _find_converter(field: Any) -> Callable[[Any], Any] | None:
    """Return what turns a value from the database driver into the field's type, if anything."""
    while field.is_relation:
        field = field.target_field
    if hasattr(field, "from_db_value"):
        return partial(field.from_db_value, expression=None, connection=connection)
    if isinstance(field, DateTimeField):
        # SQLite keeps times in UTC, with no zone.
        return lambda value: (time := field.to_python(value)).replace(tzinfo=time.tzinfo or UTC)
    return field.to_python if isinstance(field, BooleanField | UUIDField) else None


def _take_apart(argument: Any, values: list[Any]) -> Any:
    """Add an argument's values to the list, and return its shape."""
    if argument is None:
        return None
    if isinstance(argument, int | str | UUID | datetime):
        values.append(argument)
        return "value"
    if isinstance(argument, Collection):
        # Padded to a power of two, so that few shapes serve every length.
        items = list(argument)
        length = 1 << (len(items) - 1).bit_length() if items else 0
        values += items + items[-1:] * (length - len(items))
        return length
    if is_dataclass(argument):
        return type(argument), tuple(_take_apart(each, values) for each in vars(argument).values())
    raise TypeError(f"A prepared read can't take a {type(argument).__name__}.")


def _make_placeholder(shape: Any, slots: Iterator[_Slot]) -> Any:
    match shape:
        case None:
            return None
        case 0:
            return ()
        case "value":
            return RawSQL("%s", [next(slots)])
        case int():
            return RawSQL(", ".join(["%s"] * shape), [next(slots) for _ in range(shape)])
    kind, fields = shape
    return kind(*[_make_placeholder(field, slots) for field in fields])
