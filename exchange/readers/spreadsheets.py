"""Story cards from CSV or TSV, with the columns in any order and under many names."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice

from adventures.models import Card
from exchange import limits
from exchange.bundles import Bundle
from exchange.decoding import parse_json
from exchange.extension import set_conditions
from exchange.limits import BadFile
from exchange.readers.fields import Fields, normalize_name
from exchange.readers.lorebook_entries import add_cards
from exchange.uploads import Upload
from memory.placement import Position, Role

DELIMITERS = ",;\t|"
HEADER_WITHIN_LINES = 50
SNIFFED_CHARACTERS = 500_000
TITLE = ("title", "name", "card", "card name", "card title", "label", "comment")
KEYS = ("keys", "key", "keywords", "keyword", "triggers", "trigger", "trigger words")
TEXT = ("text", "value", "content", "entry", "body", "lore", "card text", "description")
_FLAGS = (
    *("enabled", "always_on", "case_sensitive", "match_inside_words", "wildcards"),
    *("phrases_inside_words", "fires_others", "exclude_recursion"),
    *("group_override", "group_scoring"),
)
_NUMBERS = (
    *("priority", "order", "probability", "sticky", "cooldown", "delay", "delay_until_recursion"),
    *("scan_depth", "scan_characters", "prompt_depth", "group_weight"),
)
_CHOICES = {"secondary_logic": Card.Logic, "prompt_position": Position, "prompt_role": Role}
# The apostrophe that keeps a spreadsheet from taking a cell for a formula.
_FORMULA_GUARD = re.compile(r"^'(?='*\s*[=+\-@\t])")

csv.field_size_limit(limits.DOCUMENT_LIMIT_MB * limits.MB)


def read_spreadsheet(upload: Upload) -> Bundle | None:
    limits.check_lines(upload.text)
    lines = StringIO(upload.text[:SNIFFED_CHARACTERS]).readlines()
    for index, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        for delimiter in DELIMITERS:
            if header := _read_header(line, delimiter):
                bundle = Bundle("Spreadsheet")
                rows = _split_rows(StringIO(upload.text).readlines(), delimiter, start=index + 1)
                add_cards(bundle, _label_cells(rows, header, bundle), _convert)
                return bundle
    if _looks_like_table(lines):
        raise BadFile(
            "The spreadsheet needs a row that names its columns: text, and title or keys.", "line 1"
        )
    return None


def _read_header(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    names = set(map(normalize_name, cells))
    has_columns = all(names & set(map(normalize_name, kind)) for kind in (TEXT, TITLE + KEYS))
    return [cell.strip() for cell in cells] if has_columns else []


def _looks_like_table(lines: list[str]) -> bool:
    """Say whether short labels stand above rows of as many cells, which prose never does."""
    for delimiter in DELIMITERS:
        with suppress(csv.Error):
            rows = list(islice(csv.reader(lines, delimiter=delimiter), HEADER_WITHIN_LINES))
            labels = rows[0] if len(rows) > 1 else []
            is_even = len(labels) > 1 and all(len(row) == len(labels) for row in rows if row)
            if is_even and all(re.fullmatch(r"\w+( \w+)?", label) for label in labels):
                return True
    return False


def _split_rows(lines: list[str], delimiter: str, *, start: int) -> list[tuple[int, list[str]]]:
    """Return each row that isn't empty, after the number of the line on which it begins."""
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, number = [], start + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                rows.append((number, cells))
                limits.check_count(len(rows), limits.ENTRIES_LIMIT, "rows")
            number = start + reader.line_num + 1
    except csv.Error as error:
        if delimiter == "\t" and "expected after" in str(error):
            # Many programs write tabs with no quoting at all, so a quotation mark is only text.
            numbered = enumerate(lines[start:], start + 1)
            rows = [(number, line.split("\t")) for number, line in numbered if line.strip()]
            limits.check_count(len(rows), limits.ENTRIES_LIMIT, "rows")
        else:
            cause = "A quotation mark is never closed, or the file is cut off."
            raise BadFile(cause, f"line {number:,}") from error
    return rows


def _label_cells(
    rows: list[tuple[int, list[str]]], header: list[str], bundle: Bundle
) -> Iterator[Fields]:
    names = [name for name in map(normalize_name, header) if name]
    if len(set(names)) < len(names):
        raise BadFile("Two columns have the same name.", "the header")
    for number, row in rows:
        cells = [_FORMULA_GUARD.sub("", cell.strip()) for cell in row]
        if any(cells[len(header) :]):
            cause = "A row has more cells than the header. Put quotation marks round each text."
            raise BadFile(cause, f"line {number:,}")
        if cells != header:
            labelled = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            yield Fields(labelled, bundle, f"line {number:,}")


def _convert(row: Fields) -> Card:
    columns = set(map(normalize_name, row.original))
    # Beside another column of text, a description is AI Dungeon's word for notes.
    text_column = next((name for name in TEXT if normalize_name(name) in columns), TEXT[0])
    card = Card(
        title=row.get_line(*TITLE),
        text=row.get_text(text_column),
        keys=_read_keys(row, *KEYS),
        secondary_keys=_read_keys(row, "secondary_keys"),
        known_to=_read_keys(row, "known_to"),
        type=row.get_line("type", "category"),
        notes=row.get_text("notes", *{"description"} - {text_column}),
        always_on=row.get_flag("constant"),
        inclusion_group=row.get_text("inclusion_group"),
    )
    for name, choices in _CHOICES.items():
        setattr(card, name, row.get_choice(name, choices.values, default=getattr(card, name)))
    for name in _FLAGS:
        setattr(card, name, row.get_flag(name, default=getattr(card, name)))
    for name in _NUMBERS:
        setattr(card, name, row.get_number(name, default=getattr(card, name)))
    # In anyone else's table, a column of that name may hold anything.
    if (conditions := row.get_text("requires")).startswith("{"):
        with suppress(BadFile):
            conditions = parse_json(conditions)
        set_conditions(card, conditions, row)
    row.note_unread()
    return card


def _read_keys(row: Fields, *names: str) -> list[str]:
    # Keys that hold separators or need their spaces are exported as a JSON list.
    if (cell := row.get_text(*names)).startswith('["'):
        with suppress(BadFile):
            return [str(key) for key in parse_json(cell)]
    keys = row.get_keys(*names)
    if len(keys) == 1 and not keys[0].startswith("/"):
        return [key.strip() for key in re.split("[;|]", keys[0]) if key.strip()]
    return keys
