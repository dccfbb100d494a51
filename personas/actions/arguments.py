"""Read an action's arguments as models write them, and give each the type that its schema wants.

JSON, Python and bare words are all read alike, with every single value as text at first.
"""

import json
import math
from contextlib import suppress
from typing import Any

import regex

from personas.actions.schemas import Schema, gather_properties, list_choices, list_forms, list_types
from personas.actions.tags import scan
from prose.cleaning import clean_text

_KEYWORD = regex.compile(r"""(?s)(?|"([^"]*)"|'([^']*)'|([^\W\d][\w-]*))\s*(?:=|:(?!//))(.*)""")
_QUOTED = regex.compile(r"""(?s)"(?:[^"\\]|\\.)*"|'.*'|“.*”""")
_NUMBER = regex.compile(r"[-+]?[0-9]{1,18}(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_TYPES = {bool: {"boolean"}, int: {"integer", "number"}, float: {"number"}, type(None): {"null"}}


class BadArguments(ValueError):
    pass


class Quoted(str):
    """Text that stays text, unless its schema rules that out."""

    __slots__ = ()


def read_arguments(written: str) -> tuple[list[Any], dict[str, Any]]:
    """Return those given by position, and those given by name."""
    if written.startswith("("):
        if not (written := written.rstrip("`*. ")).endswith(")"):
            raise BadArguments("its arguments are unfinished")
        parts = split_list(written[1:-1], ",")
    else:
        parts = split_list(written, ",")
        words = split_list(written, " ")
        if len(parts) == 1 and not any(word.endswith((":", "=")) for word in words):
            parts = words
    if len(parts) == 1 and parts[0].startswith("{"):
        if not isinstance(fields := read_value(parts[0]), dict):
            raise BadArguments("its arguments are unfinished")
        return [], fields
    return _sort_parts(parts)


def split_list(written: str, separators: str) -> list[str]:
    """Split at the separators that are outside strings and brackets."""
    parts = [""]
    for piece, is_outside in scan(written):
        if is_outside and piece[0] in separators:
            parts.append("")
        else:
            parts[-1] += piece[0]
    return [part.strip() for part in parts if part.strip()]


def read_value(written: str) -> Any:
    """Return a list, a mapping or a text."""
    written = written.strip()
    match written[:1] + written[-1:]:
        case "[]":
            return [read_value(part) for part in split_list(written[1:-1], ",")]
        case "{}":
            unnamed, named = _sort_parts(split_list(written[1:-1], ","))
            return written if unnamed else named
    if not _QUOTED.fullmatch(written):
        return written
    with suppress(ValueError):
        return Quoted(clean_text(json.loads(written)))
    return Quoted(written[1:-1].replace("\\'", "'"))


def fit(value: Any, part: object, root: Schema) -> Any:
    """Return the value as its part of the schema would have it. That is no promise that it fits."""
    forms = list_forms(part, root)
    if isinstance(value, dict):
        properties = gather_properties(forms)
        return {
            key: fit(each, properties.get(key), root)
            for key, each in value.items()
            if not _is_left_out(each, list_forms(properties.get(key), root))
        }
    if isinstance(value, list):
        items = next((form["items"] for form in forms if "items" in form), None)
        return [fit(each, items, root) for each in value]
    choices = [each for each in list_choices(forms) if isinstance(each, str)]
    spellings = {each.casefold(): each for each in choices}
    if value in choices or value.casefold() in spellings:
        return str(value) if value in choices else spellings[value.casefold()]
    types, scalar = set(list_types(forms)), _read_scalar(value)
    if isinstance(value, Quoted) and (not types or "string" in types):
        return str(value)
    if types == {"array"}:
        return fit([value], part, root)
    is_wanted = not types or types & _TYPES.get(type(scalar), set())
    # JSON's null isn't the word "null", even where a text is wanted.
    return scalar if is_wanted or value == "null" else str(value)


def _is_left_out(value: Any, forms: list[Schema]) -> bool:
    """Models write null or None for an argument that they don't give."""
    if isinstance(value, Quoted) or value not in ("null", "None"):
        return False
    types, choices = list_types(forms), list_choices(forms)
    is_choice = any(str(each).casefold() in ("none", value) for each in choices)
    return bool(types or choices) and "null" not in types and not is_choice


def _sort_parts(parts: list[str]) -> tuple[list[Any], dict[str, Any]]:
    listed, named = [], {}
    for part in parts:
        if keyword := _KEYWORD.fullmatch(part):
            named[keyword[1]] = read_value(keyword[2])
        else:
            listed.append(read_value(part))
    return listed, named


def _read_scalar(text: str) -> object:
    if not (found := _NUMBER.fullmatch(text)):
        return _WORDS.get(text.casefold(), str(text))
    if not any(found.groups()):
        return int(text)
    if not math.isfinite(number := float(text)):
        return str(text)
    return int(number) if number.is_integer() and not found[2] else number
