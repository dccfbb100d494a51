"""Read what a reply's tags do, in whichever form a model wrote it, and check it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import regex

from personas.actions.arguments import BadArguments, fit, read_arguments, read_value, split_list
from personas.actions.schemas import (
    Allowed,
    AllowedAction,
    find_fault,
    gather_properties,
    list_allowed,
    list_forms,
)
from personas.actions.tags import Tag, scan
from prose.quoting import quote
from turns.models.log import NO_ACTION
from turns.models.players import NAME_LENGTH

MOST_ACTIONS = 10
TAG_LENGTH = 1_000
QUOTED_LENGTH = 200

_NAME_KEYS = ("name", "action")
_ARGUMENT_KEYS = ("arguments", "parameters", "args")
_WRAPPING = " \t\n\"'*`."
# A call in the midst of Chinese or Japanese is written with their punctuation.
_NARROW = {"（": "(", "）": ")", "，": ",", "、": ","}
_CALL = regex.compile(r"(?s)([^(]+?)\s*(\(.*)")


class Done(NamedTuple):
    # Each is {name, arguments}.
    actions: list[dict[str, Any]]
    # That of the first.
    target: str
    warnings: tuple[str, ...]


@dataclass
class _Call:
    name: str
    listed: list[Any] = field(default_factory=list)
    named: dict[str, Any] = field(default_factory=dict)
    target: str = ""
    fault: str = ""


def read_actions(tags: Sequence[Tag], allowed: Allowed) -> Done:
    """Return the valid actions in order, each once, and a warning for each that isn't."""
    if not (tags and allowed):
        return Done([], "", ())
    by_name = {_fold(each.name): each for each in list_allowed(allowed)}
    actions, targets, warnings = [], [], []
    for call in _read_calls(tags, by_name):
        if (offered := by_name.get(_fold(call.name))) is None:
            if _fold(call.name) not in ("", NO_ACTION):
                warnings.append(_warn(call.name, "it isn't in allowed_actions"))
            continue
        try:
            arguments = _bind(call, offered)
        except BadArguments as error:
            warnings.append(_warn(offered.name, str(error)))
            continue
        if (action := {"name": offered.name, "arguments": arguments}) not in actions:
            actions.append(action)
            targets.append(arguments.get("target", call.target))
    target = targets[0] if targets and isinstance(targets[0], str) else ""
    return Done(actions, target[:NAME_LENGTH], tuple(dict.fromkeys(warnings)))


def _read_calls(tags: Sequence[Tag], by_name: dict[str, AllowedAction]) -> list[_Call]:
    """A target belongs to the action before it, or else to the first."""
    calls: list[_Call] = []
    early_target = ""
    for tag in tags:
        if tag.kind == "target" and calls:
            calls[-1].target = calls[-1].target or tag.value.strip(" \t\"'*")
        elif tag.kind == "target":
            early_target = early_target or tag.value.strip(" \t\"'*")
        elif tag.kind == "action" and len(calls) <= MOST_ACTIONS:
            try:
                if len(tag.value) > TAG_LENGTH:
                    raise BadArguments(f"it has over {TAG_LENGTH:,} characters")
                calls += _read_tag(tag.value, by_name)
            except (BadArguments, RecursionError) as error:
                why = str(error) if isinstance(error, BadArguments) else "it is nested too deeply"
                calls.append(_Call(_split_name(tag.value[:TAG_LENGTH], by_name)[0], fault=why))
    for call in calls[:1]:
        call.target = call.target or early_target
    for call in calls[MOST_ACTIONS:]:
        call.fault = f"a reply has at most {MOST_ACTIONS} actions"
    return calls


def _read_tag(written: str, by_name: dict[str, AllowedAction]) -> Iterator[_Call]:
    if "（" in written and not {"(", "{"} & set(written) and _fold(written) not in by_name:
        written = "".join(_NARROW.get(piece[0], piece[0]) for piece, _ in scan(written))
    # A comma starts another action only before a name: `give(ale), wave`, but `give: ale, 2`.
    parts = [written] if _fold(written) in by_name else split_list(written, ",;\n")
    joined: list[str] = []
    for part in parts:
        is_call = _fold(_split_name(part, by_name)[0]) in by_name or part.startswith("{")
        if not joined or is_call or (joined[-1].endswith(")") and _CALL.fullmatch(part)):
            joined.append(part)
        else:
            joined[-1] += f", {part}"
    for part in joined:
        if part.startswith("{"):
            yield _read_object(read_value(part))
        elif part.startswith("[") and part.endswith("]") and _fold(part) not in by_name:
            yield from _read_tag(part[1:-1], by_name)
        else:
            name, rest = _split_name(part, by_name)
            yield _Call(name, *read_arguments(rest))


def _split_name(written: str, by_name: dict[str, AllowedAction]) -> tuple[str, str]:
    """Return the longest allowed name that it starts with, or else its own, and the rest."""
    if written.startswith('"'):
        written = str(read_value(written))
    written = written.strip(" \t\n*`")
    if _fold(written) in by_name:
        return written, ""
    for end in reversed([each.start() for each in regex.finditer(r"[\s(:{,|]", written)]):
        if end <= NAME_LENGTH and (offered := by_name.get(_fold(written[:end]))):
            rest = written[end:].strip()
            # "give up" isn't `give`.
            if offered.parameters is not None or not rest[:1].isalnum():
                return written[:end], rest.removeprefix("->").lstrip(":,| ")
    found = _CALL.fullmatch(written)
    return (found[1], "") if found else (written, "")


def _read_object(fields: Any) -> _Call:
    """Read `{name, arguments}`, or the same with its arguments beside the name."""
    if not isinstance(fields, dict):
        raise BadArguments("its JSON is unfinished")
    name = next((fields.pop(key) for key in _NAME_KEYS if key in fields), None)
    if name is None and len(fields) == 1:
        name, inner = fields.popitem()
    else:
        inner = next((fields.pop(key) for key in _ARGUMENT_KEYS if key in fields), fields)
    call = _Call(
        str(name or json.dumps(fields, ensure_ascii=False)), target=str(fields.get("target", ""))
    )
    if isinstance(inner, dict):
        call.named = inner
    elif isinstance(inner, list):
        call.listed = inner
    elif inner != "null":
        call.listed, call.named = read_arguments(inner)
    return call


def _bind(call: _Call, offered: AllowedAction) -> dict[str, Any]:
    if call.fault:
        raise BadArguments(call.fault)
    if (schema := offered.parameters) is None:
        target = call.target or next(iter([*call.named.values(), *call.listed]), "")
        return {"target": str(target)[:NAME_LENGTH]} if target else {}
    properties = list(gather_properties(list_forms(schema, schema)))
    spellings = {_fold(name): name for name in properties}
    named = {
        key if key in properties else spellings.get(_fold(key), key): value
        for key, value in call.named.items()
    }
    free = [name for name in properties if name not in named]
    if len(call.listed) > len(free):
        raise BadArguments("it has too many arguments")
    arguments = dict(zip(free, call.listed, strict=False)) | named
    if arguments and all(name == value for name, value in arguments.items()):
        raise BadArguments("it only repeats the names of its arguments")
    if call.target and "target" in properties:
        arguments.setdefault("target", call.target)
    fitted: dict[str, Any] = fit(arguments, schema, schema)
    if fault := find_fault(fitted, schema):
        raise BadArguments(fault)
    return fitted


def _fold(name: str) -> str:
    return quote(name).strip(_WRAPPING).casefold()


def _warn(name: str, why: str) -> str:
    return f"The action {name[:QUOTED_LENGTH]} was left out: {why[:QUOTED_LENGTH]}."
