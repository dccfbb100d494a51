"""Choose the request fields for an OpenAI-compatible server, and find which one an error is about.

A feature is a field's name, a field with one value such as `top_k=0`, or one of the names below.
Extra fields are those that the host adds to every request.
"""

import json
import re
from collections.abc import Mapping, Set
from typing import Any

from inference.backends.base import drop_lengths
from inference.interface import Request

# OpenAI's limit. The guard applies all of them anyway.
MAX_STOP_STRINGS = 4
RESPONSE_FORMATS = ("json_schema", "json_object")
ALL_EXTRA_FIELDS = "the extra fields"
ALL_SAMPLERS = "the samplers"
REASONING_ROOM = "room for reasoning"
EFFORT = "reasoning_effort"
# llama.cpp and LM Studio read the second name. A server ignores or refuses the one that it lacks.
SAMPLER_NAMES = {"repetition_penalty": ("repetition_penalty", "repeat_penalty")}

_NAME_COMPLAINT = re.compile(
    "max_completion_tokens|support|unknown|unrecogni|unexpected|not (permitted|allowed)|deprecated"
)
_VALUE_COMPLAINT = re.compile(
    r"too (large|small)|(less|greater) than|at (most|least)|must be|range|(max|min)imum value"
)

EXTRA_FIELDS_LIMIT = 4000
# They decide what is asked, how long the reply is, or in what form it comes.
RESERVED = {
    *("model", "models", "messages", "prompt", "stream", "stream_options", "stop", "n", "n_cmpl"),
    *("max_tokens", "max_completion_tokens", "max_new_tokens", "max_output_tokens", "max_length"),
    *("n_predict", "num_predict", "response_format", "json_schema", "grammar"),
    *("tools", "tool_choice", "functions", "function_call"),
}


def choose_options(
    request: Request, extra_fields: Mapping[str, Any], unsupported: Set[str], *, must_reason: bool
) -> dict[str, Any]:
    """Return the optional fields. An adventure's settings override the host's extra fields."""
    options = {} if ALL_EXTRA_FIELDS in unsupported else dict(extra_fields)
    if ALL_SAMPLERS not in unsupported:
        for sampler, value in request.samplers.items():
            for name in SAMPLER_NAMES.get(sampler, (sampler,)):
                options[name] = int(value) if sampler == "top_k" else value
    if request.temperature is not None:
        options["temperature"] = request.temperature
    if request.stop:
        options["stop"] = list(request.stop[:MAX_STOP_STRINGS])
    options["stream_options"] = {"include_usage": True}
    # `reasoning` is OpenRouter's field for the same choice.
    if not options.keys() & {EFFORT, "reasoning"}:
        # Asked of a model that doesn't reason by default, "low" would turn reasoning on.
        options[EFFORT] = "low" if must_reason and f"{EFFORT}=none" in unsupported else "none"
    return {
        name: value
        for name, value in options.items()
        if name not in unsupported and f"{name}={value}" not in unsupported
    }


def choose_format(request: Request, unsupported: Set[str]) -> dict[str, Any]:
    if request.schema and "json_schema" not in unsupported:
        schema = {"name": "reply", "schema": drop_lengths(request.schema)}
        return {"response_format": {"type": "json_schema", "json_schema": schema}}
    if request.schema and "json_object" not in unsupported:
        return {"response_format": {"type": "json_object"}}
    return {}


def get_max_tokens_field(unsupported: Set[str]) -> str:
    return "max_completion_tokens" if "max_tokens" in unsupported else "max_tokens"


def blame_field(complaint: str, options: Mapping[str, Any], unsupported: Set[str]) -> str | None:
    """Return the feature that a lower-case error message is about, if it names one."""
    is_about_value = bool(_VALUE_COMPLAINT.search(complaint))
    for name, value in options.items():
        if _mentions(complaint, name):
            # Drop only this value, so that other adventures can still send the field.
            return f"{name}={value}" if is_about_value or name == EFFORT else name
    if _mentions(complaint, get_max_tokens_field(unsupported)):
        # If it objects to the value, it might silently ignore the other name.
        return "max_tokens" if _NAME_COMPLAINT.search(complaint) and not is_about_value else None
    if EFFORT in options and re.search("reasoning|think", complaint):
        return f"{EFFORT}={options[EFFORT]}"
    return None


def is_about_length(complaint: str) -> bool:
    return _mentions(complaint, "max_tokens") or _mentions(complaint, "max_completion_tokens")


def _mentions(complaint: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", complaint))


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
