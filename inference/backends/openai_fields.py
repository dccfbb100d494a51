"""What to send to an OpenAI-compatible server, and which part of it a complaint is about.

A feature is a field's name, a field with one value such as `top_k=0`, or one of the names below.
"""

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


def choose_options(
    request: Request, extra_fields: Mapping[str, Any], unsupported: Set[str], *, must_reason: bool
) -> dict[str, Any]:
    """Return the fields that a reply can do without. An adventure's win over the host's."""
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


def name_length_limit(unsupported: Set[str]) -> str:
    return "max_completion_tokens" if "max_tokens" in unsupported else "max_tokens"


def blame_field(complaint: str, options: Mapping[str, Any], unsupported: Set[str]) -> str | None:
    """Name the feature that a complaint in lower case is about, if it tells."""
    is_about_value = bool(_VALUE_COMPLAINT.search(complaint))
    for name, value in options.items():
        if _mentions(complaint, name):
            # One adventure's value must not cost the others the field.
            return f"{name}={value}" if is_about_value or name == EFFORT else name
    if _mentions(complaint, name_length_limit(unsupported)):
        # If it objects to the value, it might silently ignore the other name.
        return "max_tokens" if _NAME_COMPLAINT.search(complaint) and not is_about_value else None
    if EFFORT in options and re.search("reasoning|think", complaint):
        return f"{EFFORT}={options[EFFORT]}"
    return None


def is_about_length(complaint: str) -> bool:
    return _mentions(complaint, "max_tokens") or _mentions(complaint, "max_completion_tokens")


def _mentions(complaint: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name.lower())}(?!\w)", complaint))
