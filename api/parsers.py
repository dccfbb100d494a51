"""Parse JSON bodies for the APIs, and keep out values that a database can't store."""

import json
import math
from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import BaseParser

from prose.cleaning import clean_text
from turns.errors import Refused


class BadJSON(Refused):
    code = "bad_json"


def parse_object(body: bytes) -> dict[str, Any]:
    try:
        parsed = _clean(json.loads(body))
    except (ValueError, RecursionError) as error:
        raise BadJSON(f"The body isn't valid JSON: {error}") from error
    if not isinstance(parsed, dict):
        raise BadJSON("The body must be a JSON object.")
    return parsed


def _clean(value: Any) -> Any:
    match value:
        case str():
            return clean_text(value)
        case list():
            return [_clean(each) for each in value]
        case dict():
            return {clean_text(key): _clean(each) for key, each in value.items()}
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
