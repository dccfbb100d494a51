"""Story cards as CSV, with a column for every option."""

import csv
import json
import re
from io import StringIO
from typing import Any

from accounts.models import User
from adventures.models import Adventure, Card, World
from exchange.readers.fields import normalize_name
from exchange.writers.base import Export, keep_unknown, list_cards, name_file
from exchange.writers.lorebooks import CARD_FIELDS

COLUMNS = (
    *("title", "keys", "text", "type", "notes", "enabled", "always_on", "known_to"),
    *("secondary_keys", "secondary_logic", "case_sensitive", "match_inside_words", "wildcards"),
    *("scan_depth", "scan_characters", "priority", "order", "probability", "sticky", "cooldown"),
    *(
        "delay",
        "fires_others",
        "exclude_recursion",
        "delay_until_recursion",
        "phrases_inside_words",
        "requires",
    ),
    *("prompt_position", "prompt_depth", "prompt_role"),
    *("inclusion_group", "group_override", "group_weight", "group_scoring"),
)
UNKNOWN_COLUMNS_LIMIT = 100

# Apostrophes count too, so that taking one off on import always gives back what was there.
_FORMULA = re.compile(r"'*\s*[=+\-@\t]")
_NEEDS_QUOTING = re.compile(r"[,，、;|\n]|^[\s\[/]|\s$")


def write_csv(home: World | Adventure, maker: User | None) -> Export:
    cards = list_cards(home, maker)
    unknown = list(map(_list_unknown, cards))
    headings = {normalize_name(name): name for fields in unknown for name in fields}
    more = list(filter(None, headings))[:UNKNOWN_COLUMNS_LIMIT]
    table = StringIO()
    writer = csv.writer(table)
    writer.writerow([*COLUMNS, *(_write_cell(headings[name]) for name in more)])
    for card, fields in zip(cards, unknown, strict=True):
        others = {normalize_name(name): value for name, value in fields.items()}
        values = [*(getattr(card, name) for name in COLUMNS), *map(others.get, more)]
        writer.writerow(map(_write_cell, values))
    # Without the byte-order mark, Excel takes the file for Windows-1252.
    content = table.getvalue().encode("utf-8-sig")
    return Export(name_file(home, ".csv"), "text/csv; charset=utf-8", content)


def _list_unknown(card: Card) -> dict[str, str]:
    fields = keep_unknown(card.extras, CARD_FIELDS | {"triggers"})
    return {
        " ".join(name.split()): value if isinstance(value, str) else _write_json(value)
        for name, value in fields.items()
        if value is not None
    }


def _write_cell(value: Any) -> str:
    if isinstance(value, list):
        is_plain = not any(map(_NEEDS_QUOTING.search, value))
        value = ", ".join(value) if is_plain else _write_json(value)
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value in (None, {}) else _write_json(value)


def _write_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
