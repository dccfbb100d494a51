"""From bytes to text, and from text to JSON, however the file was saved."""

import codecs
import json
import math
import re
from typing import Any

from exchange.limits import NESTING_LIMIT, VALUES_LIMIT, BadFile, check_count

SNIFF_BYTES = 4_096
# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19]")
_BINARY_SHARE = 0.02
# Western words never have so many accented letters in a row.
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{4,}")
# As it comes when copied from a chat with a model.
_FENCED = re.compile(r"\s*+```\w*\n(.*)\n```\s*+", re.DOTALL)
# No database stores these: a NUL, or half of a surrogate pair.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TOO_DEEP = f"The JSON is nested deeper than the limit of {NESTING_LIMIT} levels."


def decode_text(data: bytes) -> str:
    """Read UTF-8, UTF-16, UTF-32 or Windows-1252, and end every line with a line feed."""
    encoding = _guess_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        text = _decode_windows(data, error)
    _refuse_binary(text)
    text = clean_text(text.lstrip("\ufeff").removesuffix("\x1a"))
    return fenced[1] if (fenced := _FENCED.fullmatch(text)) else text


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


def _guess_encoding(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in the zero that goes with each Latin letter.
    start = data[:SNIFF_BYTES]
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) < max(even, odd) / 4:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _refuse_binary(text: str) -> None:
    start = text[:SNIFF_BYTES]
    if len(_BINARY.findall(start)) > len(start) * _BINARY_SHARE:
        raise BadFile("The file is neither text nor a picture or archive that Hearsay knows.")


def _decode_windows(data: bytes, error: UnicodeDecodeError) -> str:
    if error.encoding == "utf-8":
        # Two bytes of Windows-1252 make a letter of UTF-8 only by chance, so the majority tells.
        text = data.decode("utf-8", errors="replace")
        _refuse_binary(text)
        faults, plain = text.count("\ufffd"), len(text.encode("ascii", errors="ignore"))
        if faults >= len(text) - plain - faults:
            if sum(map(len, _OTHER_SCRIPT.findall(data))) > (len(data) - plain) / 2:
                cause = "The text is in a regional encoding. Save it as UTF-8."
                raise BadFile(cause, f"byte {error.start:,}")
            return data.decode("cp1252", errors="replace")
    state = "cut off" if error.end >= len(data) else "damaged"
    raise BadFile(f"The {error.encoding.upper()} text is {state}.", f"byte {error.start:,}")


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
