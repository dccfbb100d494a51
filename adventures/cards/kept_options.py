"""Read the options that earlier releases only kept, among an imported card's or persona's extras.

A migration and the reader of old archives use this, so its results must not change.
"""

import re
from collections.abc import Mapping
from typing import Any

_POSITIONS = {
    **dict.fromkeys(("0", "before_char", "before_desc"), "before_character"),
    **dict.fromkeys(
        ("1", "after_char", "after_desc", "personality", "scenario"), "after_character"
    ),
    "2": "before_note",
    "3": "after_note",
    "4": "at_depth",
    "5": "before_examples",
    "6": "after_examples",
}
_ROLES = {"1": "user", "user": "user", "2": "assistant", "assistant": "assistant"}
_DECORATORS = re.compile(r"(?:\s*+@@.*\n)*+")
_DECORATOR = re.compile(r"@@(depth|role|position)[ \t]+(\S+)")
_LARGEST_NUMBER = 10_000
_GROUP_LENGTH = 1_000


def read_card_options(extras: object) -> dict[str, Any]:
    """Return the card's fields for place and group, or nothing if it came from no lorebook."""
    entry = _normalize(extras)
    entry |= _normalize(entry.get("extensions"))
    # A spreadsheet has only texts, and its columns "position" or "group" may mean anything.
    if "content" not in entry or all(isinstance(value, str) for value in entry.values()):
        return {}
    usual = "" if "insertorder" in entry else "0" if entry.keys() & {"uid", "key"} else "1"
    head = _DECORATORS.match(str(entry["content"]))
    decorated = dict(_DECORATOR.findall(head[0] if head else ""))
    position = "4" if "depth" in decorated else str(entry.get("position", usual))
    group = entry.get("group")
    return {
        "prompt_position": _POSITIONS.get(decorated.get("position", ""))
        or _POSITIONS.get(position, ""),
        "prompt_depth": _read_number((entry | decorated).get("depth"), default=4),
        "prompt_role": _ROLES.get(str((entry | decorated).get("role")), "system"),
        "inclusion_group": group[:_GROUP_LENGTH] if isinstance(group, str) else "",
        "group_override": _is_true(entry.get("groupoverride")),
        "group_weight": _read_number(entry.get("groupweight"), default=100),
        "group_scoring": _is_true(entry.get("usegroupscoring")),
    }


def read_persona_options(extras: object) -> dict[str, Any]:
    """Return the persona's fields for its note, or nothing if its card had none."""
    note = _normalize(_normalize(_normalize(extras).get("extensions")).get("depthprompt"))
    if not isinstance(note.get("prompt"), str):
        return {}
    return {
        "note": note["prompt"],
        "note_depth": _read_number(note.get("depth"), default=4),
        "note_role": _ROLES.get(str(note.get("role")), "system"),
    }


def _normalize(fields: object) -> dict[str, Any]:
    given = fields if isinstance(fields, Mapping) else {}
    return {
        name.lower().replace("_", ""): value
        for name, value in given.items()
        if value is not None and value != ""
    }


def _read_number(value: object, *, default: int) -> int:
    if not re.fullmatch(r"-?\d{1,18}(\.\d+)?", str(value)):
        return default
    return max(0, min(round(float(str(value))), _LARGEST_NUMBER))


def _is_true(value: object) -> bool:
    return str(value).lower() in ("true", "1")
