"""Read the reason that a server gives for the end of a reply."""

import re

from inference.backends import failures
from inference.backends.base import Ended, PassingError
from inference.interface import Failure, ModelError, Usage
from inference.spec import Endpoint

FINISHED = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "function_call"}
OUT_OF_TOKENS = {"length", "max_tokens", "model_length"}

_DECLINED = re.compile(
    "refus|filter|safety|prohibited|recitation|blocklist|spii|sensitive|guardrail|moderat"
)


def read_ending(reason: str, usage: Usage, endpoint: Endpoint) -> Ended:
    """Return how a reply ended. Raise `ModelError` unless the reason is known to be a good one."""
    word = reason.lower()
    if word in FINISHED or word in OUT_OF_TOKENS:
        return Ended(usage, cut_off=word in OUT_OF_TOKENS)
    if word == "model_context_window_exceeded":
        raise ModelError(Failure.CONTEXT_OVERFLOW, failures.CONTEXT_OVERFLOW)
    if word == "schema_enforcement_failed":
        raise PassingError(Failure.CUT_SHORT, "The model's reply didn't keep to its format.")
    quotation = failures.quote(reason, endpoint)
    if _DECLINED.search(word):
        is_plain = word in {"refusal", "content_filter"}
        raise ModelError(Failure.REFUSAL, failures.REFUSAL, quotation="" if is_plain else quotation)
    raise PassingError(Failure.CUT_SHORT, failures.CUT_SHORT, quotation=quotation)
