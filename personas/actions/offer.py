"""Tell a character which actions it may take, and how to write them."""

import json
from collections.abc import Iterator

from personas.actions.schemas import (
    Allowed,
    AllowedAction,
    Schema,
    gather_properties,
    list_allowed,
    list_choices,
    list_forms,
    list_types,
)
from prose.quoting import quote

_BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "over",
    "maximum": "at most",
    "exclusiveMaximum": "under",
    "pattern": "matching",
    "description": "meaning",
}


def write_offer(allowed: Allowed) -> str:
    """Return the direction for a prompt, or "" if nothing is allowed."""
    if not (actions := list_allowed(allowed)):
        return ""
    if all(each.parameters is None and not each.description for each in actions):
        names = [quote(each.name) for each in actions]
        return (
            f"[If you also do one of these, add it like this: [action: {names[0]}] "
            f"[target: whom or what]. You can: {', '.join(names)}]"
        )
    lines = "\n".join(map(_describe_action, actions))
    return (
        "[Nothing happens in the game unless you add its tag after your words, with a value in "
        f"place of each argument. Add a tag for each of these that you do now, if any:\n{lines}]"
    )


def _describe_action(action: AllowedAction) -> str:
    schema = action.parameters or {}
    arguments = dict(_describe_properties(schema, schema))
    call = f"{action.name}({', '.join(arguments)})" if arguments else action.name
    notes = [action.description.rstrip("."), *(f"{k} is {v}" for k, v in arguments.items())]
    return f"[action: {quote(call)}] {quote('; '.join(filter(None, notes)))}".strip()


def _describe_properties(part: object, root: Schema) -> Iterator[tuple[str, str]]:
    forms = list_forms(part, root)
    required = {name for form in forms for name in form.get("required", ())}
    for name, inner in gather_properties(forms).items():
        yield name, _describe_value(inner, root) + ("" if name in required else ", optional")


def _describe_value(part: object, root: Schema) -> str:
    forms = list_forms(part, root)
    if choices := list_choices(forms):
        kind = " or ".join(each if isinstance(each, str) else json.dumps(each) for each in choices)
    elif fields := [f"{name}: {what}" for name, what in _describe_properties(part, root)]:
        kind = f"an object {{{'; '.join(fields)}}}"
    elif items := [form["items"] for form in forms if "items" in form]:
        kind = f"a JSON array, each {_describe_value(items[0], root)}"
    else:
        kind = " or ".join(dict.fromkeys(list_types(forms))) or "anything"
    notes = [
        f"{words} {form[key]}" for form in forms for key, words in _BOUNDS.items() if key in form
    ]
    return ", ".join([kind, *notes])
