"""A starting state as the rows that its editor shows, to merge them and put them in words."""

from collections.abc import Mapping
from typing import Any

# The sections that have a row for each name, and what one is called.
TABLES = {
    "stats": "Stat",
    "skills": "Skill",
    "inventory": "Item",
    "quests": "Quest",
    "fields": "Thing",
}
LABELS = {
    "location": "Starting place",
    "name": "Player's name",
    "class": "Class",
    "dice": "Dice",
    "min": "least",
    "max": "most",
    "triggers": "rolled on",
}


def split_rows(state: Mapping[str, Any]) -> dict[str, Any]:
    """Return each row by a key such as `location` or `stats.Health`."""
    rows: dict[str, Any] = {}
    for section, value in state.items():
        if section in TABLES and isinstance(value, dict):
            rows |= {f"{section}.{name}": entry for name, entry in value.items()}
        elif value not in (None, ""):
            rows[section] = value
    return rows


def join_rows(rows: Mapping[str, Any]) -> dict[str, Any]:
    state: dict[str, Any] = {}
    for key, value in rows.items():
        section, _, name = key.partition(".")
        if name:
            state.setdefault(section, {})[name] = value
        else:
            state[section] = value
    return state


def name_row(key: str) -> str:
    section, _, name = key.partition(".")
    if name and section in TABLES:
        return f"{TABLES[section]} “{name}”"
    return LABELS.get(section, f"“{section}”")


def describe_row(key: str, entry: object) -> str:
    """The same words for `10` and for `{"value": 10}`, since both mean the same."""
    parts = entry if isinstance(entry, dict) else {"value": entry}
    words = [_describe_value(parts["value"])] if "value" in parts else []
    for part, value in sorted(parts.items()):
        if part != "value" and value not in (None, []) and value is not False:
            words.append(f"{LABELS.get(part, part)} {_describe_value(value)}")
    return f"{name_row(key)}: {'; '.join(words) or 0}"


def describe_state(state: object) -> str:
    rows = split_rows(state) if isinstance(state, dict) else {}
    return "\n".join(describe_row(key, rows[key]) for key in sorted(rows))


def _describe_value(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value)
