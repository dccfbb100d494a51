"""From bytes to text, and from text to JSON, however the file was saved."""

import json
import math
import re
from typing import Any, NamedTuple

import chardet

from exchange.limits import NESTING_LIMIT, VALUES_LIMIT, BadFile, check_count

# As it comes when copied from a chat with a model.
_FENCED = re.compile(r"\s*+```\w*\n(.*)\n```\s*+", re.DOTALL)
# No database stores these: a NUL, or half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TOO_DEEP = f"The JSON is nested deeper than the limit of {NESTING_LIMIT} levels."


class Decoded(NamedTuple):
    text: str
    # What may have been misread, for the user to check.
    warnings: list[str]


def decode(data: bytes) -> Decoded:
    """Read text in the encoding that chardet finds, and end every line with a line feed."""
    found = chardet.detect(
        data, max_bytes=len(data) or 1, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    encoding = found["encoding"] or "utf-8"
    text = clean_text(data.decode(encoding, "replace").lstrip("\ufeff").removesuffix("\x1a"))
    warnings = []
    if not encoding.lower().startswith(("utf", "ascii")):
        warnings.append(
            f"The file isn't valid UTF-8, and was read as {encoding}. "
            "If its letters look wrong, save it as UTF-8 and import it again."
        )
    if (damage := text.find("\ufffd")) >= 0:
        line = text.count("\n", 0, damage) + 1
        warnings.append(f"Some characters are damaged, the first on line {line:,}.")
    return Decoded(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text, warnings)


def decode_text(data: bytes) -> str:
    return decode(data).text


def clean_text(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _UNSTORABLE.sub("", text)


def parse_json(text: str) -> Any:
    """Return a value that any database can store, or refuse with the line and column."""
    # Counted first, because a tiny value takes many times its length in memory.
    check_count(sum(map(text.count, ",[{")), VALUES_LIMIT, "JSON values")
    try:
        return _clean_value(json.loads(text, strict=False), NESTING_LIMIT)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno:,}, column {error.colno:,}"
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            raise BadFile("The JSON is cut off before its end.", place) from error
        raise BadFile(f"The JSON is damaged: {error.msg.lower()}.", place) from error
    except RecursionError as error:
        raise BadFile(_TOO_DEEP) from error
    except ValueError as error:
        raise BadFile("The JSON holds a number with thousands of digits.") from error


def _clean_value(value: Any, levels_left: int) -> Any:
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if not isinstance(value, dict | list):
        return value
    if not levels_left:
        raise BadFile(_TOO_DEEP)
    if isinstance(value, list):
        return [_clean_value(item, levels_left - 1) for item in value]
    return {clean_text(key): _clean_value(item, levels_left - 1) for key, item in value.items()}
