"""Parse JSON bodies for the APIs, and keep out values that a database can't store."""

import json
import math
import re
from collections.abc import Mapping
from itertools import islice
from typing import IO, Any

from rest_framework.parsers import BaseParser

from prose.cleaning import clean_text
from turns.errors import Invalid, Refused

# Room for the longest chat that an OpenAI client may send.
VALUES_LIMIT = 150_000
# Below an imported file's limit, since an export wraps a stored value in some more levels.
NESTING_LIMIT = 50

# Runs up to the next comma or opening bracket that is outside a string.
_VALUE = re.compile(r"""(?s)(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+"?)*+(?:[,\[{]|\Z)""")


class BadJSON(Refused):
    code = "bad_json"


def parse_object(body: bytes) -> dict[str, Any]:
    try:
        text = body.decode(json.detect_encoding(body), "surrogatepass")
        # Counted first, because a tiny value takes many times its length in memory.
        if any(islice(_VALUE.finditer(text), VALUES_LIMIT, None)):
            raise BadJSON(f"The body holds more than the limit of {VALUES_LIMIT:,} JSON values.")
        parsed = _clean(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise BadJSON(f"The body isn't valid JSON: {error}") from error
    if not isinstance(parsed, dict):
        raise BadJSON("The body must be a JSON object.")
    return parsed


def _clean(value: Any, depth: int = 0, field: str = "") -> Any:
    match value:
        case str():
            return clean_text(value)
        case list() | dict() if depth >= NESTING_LIMIT:
            raise Invalid(
                field or "body",
                f"The JSON is nested deeper than the limit of {NESTING_LIMIT} levels.",
            )
        case list():
            return [_clean(each, depth + 1, field) for each in value]
        case dict():
            return {
                clean_text(key): _clean(each, depth + 1, field or key)
                for key, each in value.items()
            }
        case float() if not math.isfinite(value):
            raise ValueError("a number is out of range")
    return value


class CleanJSONParser(BaseParser):
    media_type = "application/json"

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> dict[str, Any]:
        # Through `body`, which unlike the stream holds to Django's limit on size.
        return parse_object((parser_context or {})["request"].body)
