"""An action that a game allows, and the JSON Schema of its arguments.

A schema comes from the caller, so whatever could make a check slow, or fetch anything, is refused.
"""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import regex

from prose.regex_keys import BadPattern, compile_pattern, measure_pattern
from turns.errors import Invalid

# Of all of a request's schemas together, as compact JSON.
SCHEMAS_LENGTH = 20_000
# These two bound the time that it takes to find out whether the schemas are valid.
OBJECTS_LIMIT = 1_000
LIST_LENGTH = 500
# These three are of one schema, with each `$ref` written out, and each repeat in its patterns.
NESTING_LIMIT = 8
PARTS_LIMIT = 200
PATTERNS_LENGTH = 2_000
# Of processor time, for all the patterns of one action's arguments.
PATTERN_SECONDS = 0.02
CACHED_SCHEMAS = 512

_LOCAL_REF = regex.compile(r"#/(\$defs|definitions)/([\w.-]+)")
_UNSUPPORTED = {
    *("$id", "$schema", "$dynamicRef"),
    *("patternProperties", "unevaluatedItems", "unevaluatedProperties"),
}

Schema = dict[str, Any]


@dataclass(frozen=True)
class AllowedAction:
    name: str
    description: str = ""
    # With none, it takes only a target.
    parameters: Schema | None = None


# A plain name stays a string, which keeps the fingerprints of older requests.
Allowed = Sequence[str | AllowedAction]


class BadSchema(ValueError):
    pass


def list_allowed(allowed: Allowed) -> list[AllowedAction]:
    return [AllowedAction(each) if isinstance(each, str) else each for each in allowed]


def require_usable(allowed: Allowed) -> None:
    """Refuse actions whose arguments can't be checked, and say which and why."""
    actions, room, objects = list_allowed(allowed), SCHEMAS_LENGTH, 0
    names = [action.name.casefold() for action in actions]
    for index, action in enumerate(actions):
        if action.parameters is None:
            continue
        field = f"allowed_actions.{index}"
        if names.count(action.name.casefold()) > 1:
            raise Invalid(f"{field}.name", f"Two actions are called {action.name}.")
        written = json.dumps(action.parameters, separators=(",", ":"), ensure_ascii=False)
        try:
            if (room := room - len(written)) < 0:
                raise BadSchema(f"the schemas together have over {SCHEMAS_LENGTH:,} characters")
            if (objects := objects + _count_objects(action.parameters)) > OBJECTS_LIMIT:
                raise BadSchema(f"the schemas together have over {OBJECTS_LIMIT:,} objects")
            _check_schema(written)
        except (BadSchema, BadPattern) as error:
            why = f"a pattern is unusable: {error}" if isinstance(error, BadPattern) else error
            message = f"The schema of {action.name} can't be used: {why}."
            raise Invalid(f"{field}.parameters", message) from error


def find_fault(arguments: dict[str, Any], schema: Schema) -> str:
    """Return why the arguments don't fit a schema that is usable, or ""."""
    # It takes a while to import, and most servers never need it.
    from jsonschema import Draft202012Validator, ValidationError, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    seconds_left = PATTERN_SECONDS

    def match(validator: Any, pattern: str, value: object, _: Any) -> Iterator[ValidationError]:
        nonlocal seconds_left
        if isinstance(value, str):
            compiled, started = _compile(pattern), time.thread_time()
            found = compiled.search(value, timeout=max(seconds_left, 0))
            seconds_left -= time.thread_time() - started
            if not found:
                yield ValidationError(f"{value!r} does not match {pattern!r}")

    timed = validators.extend(Draft202012Validator, {"pattern": match})
    try:
        error = best_match(timed(_drop_dialect(schema), registry=Registry()).iter_errors(arguments))
    except TimeoutError:
        return "a pattern took too long"
    except OverflowError:
        return "a number is too large"
    return _describe(error) if error else ""


def list_forms(part: object, root: Schema) -> list[Schema]:
    """Return a part of a usable schema, with what it refers to and each of its alternatives."""
    if not isinstance(part, dict):
        return []
    inner = [each for key in ("allOf", "anyOf", "oneOf") for each in part.get(key, ())]
    if "$ref" in part:
        inner.append(_follow(part["$ref"], root))
    return [part, *(form for each in inner for form in list_forms(each, root))]


def list_types(forms: Sequence[Schema]) -> list[str]:
    stated = (form.get("type", []) for form in forms)
    return [kind for each in stated for kind in ([each] if isinstance(each, str) else each)]


def list_choices(forms: Sequence[Schema]) -> list[Any]:
    return [
        choice
        for form in forms
        for choice in ([form["const"]] if "const" in form else form.get("enum", ()))
    ]


def gather_properties(forms: Sequence[Schema]) -> dict[str, object]:
    return {name: part for form in forms for name, part in form.get("properties", {}).items()}


def _count_objects(value: object) -> int:
    """`true` and `false` count, since they are schemas too."""
    if isinstance(value, dict):
        return 1 + sum(map(_count_objects, value.values()))
    if isinstance(value, list):
        if len(value) > LIST_LENGTH:
            raise BadSchema(f"it has a list of over {LIST_LENGTH} entries")
        return sum(map(_count_objects, value))
    return int(isinstance(value, bool))


@lru_cache(maxsize=CACHED_SCHEMAS)
def _check_schema(written: str) -> None:
    from jsonschema import Draft202012Validator, SchemaError

    schema = _drop_dialect(json.loads(written))
    try:
        Draft202012Validator.check_schema(schema, format_checker=None)
    except SchemaError as error:
        raise BadSchema(_describe(error)) from error
    if "object" not in (list_types([schema]) or ["object"]):
        raise BadSchema("its type must be object, with a property for each argument")
    patterns = [part["pattern"] for part in _list_parts(schema) if "pattern" in part]
    if sum(measure_pattern(f"/{each}/") for each in patterns) > PATTERNS_LENGTH:
        raise BadSchema("its patterns are too long, or repeat too much")
    for pattern in patterns:
        _compile(pattern)


def _list_parts(schema: Schema) -> list[Schema]:
    from referencing.jsonschema import DRAFT202012

    parts: list[tuple[Any, int]] = [(schema, 0)]
    for part, depth in parts:
        if depth > NESTING_LIMIT:
            raise BadSchema(f"it refers to itself, or is nested over {NESTING_LIMIT} deep")
        if len(parts) > PARTS_LIMIT:
            raise BadSchema(f"it has over {PARTS_LIMIT} parts")
        if isinstance(part, dict):
            if unsupported := _UNSUPPORTED.intersection(part):
                raise BadSchema(f"{min(unsupported)} isn't supported")
            referred = [_follow(part["$ref"], schema)] if "$ref" in part else []
            parts += [(each, depth + 1) for each in (*DRAFT202012.subresources_of(part), *referred)]
    return [part for part, _ in parts if isinstance(part, dict)]


def _follow(ref: str, root: Schema) -> object:
    found = _LOCAL_REF.fullmatch(ref)
    if not found or found[2] not in root.get(found[1], {}):
        raise BadSchema("a $ref must name one of its own $defs, since nothing is fetched")
    return root[found[1]][found[2]]


def _drop_dialect(schema: Schema) -> Schema:
    """Generators name a draft, and the library would then switch to its own, untimed patterns."""
    return {key: value for key, value in schema.items() if key != "$schema"}


@lru_cache(maxsize=CACHED_SCHEMAS)
def _compile(pattern: str) -> regex.Pattern[str]:
    return compile_pattern(f"/{pattern}/")


def _describe(error: Any) -> str:
    place = ".".join(map(str, error.absolute_path))
    return f"{place}: {error.message}" if place else str(error.message)
