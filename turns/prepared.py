"""Reads whose SQL is built once.

A reply makes some forty small reads, and Django takes five times as long to build each one's SQL as
the database takes to run it. Use this for what every turn causes, and plain querysets elsewhere.
"""

from collections.abc import Callable, Collection, Hashable, Iterator
from copy import copy
from dataclasses import is_dataclass
from datetime import datetime
from functools import lru_cache, wraps
from inspect import signature
from itertools import count
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import connections
from django.db.models import DateTimeField, Field, QuerySet, UUIDField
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
    """
    # A queryset would read an id that is given as text. SQLite would silently find nothing for it.
    parameters = signature(build).parameters.values()
    uuids = {number for number, each in enumerate(parameters) if each.annotation is UUID}

    @lru_cache(maxsize=CACHED_SHAPES)
    def plan(shapes: tuple[Hashable, ...], constants: tuple[tuple[str, Any], ...]) -> _Plan:
        slots = map(_Slot, count())
        placeholders = [_make_placeholder(shape, slots) for shape in shapes]
        return _Plan(build(*placeholders, **dict(constants)))

    @wraps(build)
    def read(*args: P.args, **kwargs: P.kwargs) -> list[Row]:
        values: list[Any] = []
        given = (UUID(a) if n in uuids and isinstance(a, str) else a for n, a in enumerate(args))
        shapes = tuple(_take_apart(argument, values) for argument in given)
        return plan(shapes, tuple(kwargs.items())).run(values)

    return read


class _Slot(NamedTuple):
    number: int


class _Plan:
    def __init__(self, queryset: QuerySet[Any, Any]) -> None:
        self._queryset = queryset
        self._compiler = queryset.query.get_compiler(queryset.db)
        try:
            self._sql, self._params = self._compiler.as_sql()
        except EmptyResultSet:
            self._sql, self._params = "", ()

    def run(self, values: list[Any]) -> list[Any]:
        """Evaluate the queryset as usual, but through a compiler that has its SQL ready."""
        if not self._sql:
            return []
        compiler: Any = copy(self._compiler)
        compiler.connection = connection = connections[self._queryset.db]
        values = [
            field.get_db_prep_value(v, connection) if (field := _ADAPTERS.get(type(v))) else v
            for v in values
        ]
        params = tuple(values[p.number] if isinstance(p, _Slot) else p for p in self._params)
        compiler.as_sql = lambda: (self._sql, params)
        queryset: Any = self._queryset.all()
        queryset.query.get_compiler = lambda *args, **kwargs: compiler
        return list(queryset)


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
