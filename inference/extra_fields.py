"""Fields that the host adds to every request to an OpenAI-compatible server."""

import json
from typing import Any

MAX_CHARACTERS = 4000
# They decide what is asked, how long the reply is, or in what form it comes.
RESERVED = {
    *("model", "models", "messages", "prompt", "stream", "stream_options", "stop", "n", "n_cmpl"),
    *("max_tokens", "max_completion_tokens", "max_new_tokens", "max_output_tokens", "max_length"),
    *("n_predict", "num_predict", "response_format", "json_schema", "grammar"),
    *("tools", "tool_choice", "functions", "function_call"),
}


def parse_extra_fields(text: str) -> dict[str, Any]:
    """Return the fields in a JSON object, or raise `ValueError` with a message for the host."""
    try:
        fields = json.loads(text.strip() or "{}")
        json.dumps(fields, allow_nan=False, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"This isn't JSON. {error.msg.removesuffix(' at')} at {place}.") from None
    except (ValueError, RecursionError):
        raise ValueError("This holds a value that can't be sent as JSON.") from None
    if not isinstance(fields, dict) or not all(name.strip() for name in fields):
        raise ValueError('Enter named fields in braces, such as {"seed": 7}.')
    # Some servers take a name in any case.
    if reserved := [name for name in fields if name.lower() in RESERVED]:
        raise ValueError(f"Leave out {', '.join(reserved)}, which Hearsay must control.")
    return fields
