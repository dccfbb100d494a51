"""Turn a server's errors and finish reasons into messages that a player can act on."""

import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from urllib.parse import urlsplit

from inference.backends.base import Ended, TransientError
from inference.endpoints import Endpoint
from inference.interface import Failure, ModelError, Usage
from inference.output_filter import make_storable
from prose.messages import gettext_noop

MAX_QUOTED_CHARACTERS = 300
# A word that shares this many characters in a row with the key may be a piece of it.
KEY_PIECE_CHARACTERS = 8
OVERLOADED = {HTTPStatus.SERVICE_UNAVAILABLE, 529}

CUT_SHORT = gettext_noop("The model's reply broke off before it was finished.")
REFUSAL = gettext_noop("The model declined to write this. Retry, or change your last action.")
CONTEXT_OVERFLOW = gettext_noop(
    "The prompt is too long for this model. Lower the context length in the adventure's settings."
)

_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input|sequence) is too long"
    r"|too many tokens|maximum (model|sequence) length|longer than the maximum|model maximum",
    re.IGNORECASE,
)
_NAMED_WINDOW = re.compile(
    r"(?:\bn_ctx\W+|context (?:size|length|window)(?: is| of)?(?: only)?\W+"
    r"|maximum (?:model|prompt) length (?:is|of) |(?:tokens|\d) > )(\d{1,3}(?:,\d{3})+|\d{3,8})",
    re.IGNORECASE,
)
_UNKNOWN_FIELD = re.compile(
    "response_format|unsupported param|(unknown|unrecognized) (field|param)|unexpected keyword"
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance|billing_error", re.IGNORECASE)
_FILTERED = re.compile(r"content[ _](filter|policy|management)|moderation", re.IGNORECASE)
# Some servers quote a key with its middle masked.
_KEY_LIKE = re.compile(r"\bsk-\S+|\S*\*{3,}\S*")
# The narrower kinds come first.
_REASONS_UNREACHABLE = {
    ssl.SSLCertVerificationError: "its certificate isn't trusted",
    ssl.SSLError: "TLS failed, so its address may need http://",
    socket.gaierror: "its name wasn't found",
    ConnectionRefusedError: "it refused the connection",
}

FINISHED = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "function_call"}
OUT_OF_TOKENS = {"length", "max_tokens", "model_length"}

_DECLINED = re.compile(
    "refus|filter|safety|prohibited|recitation|blocklist|spii|sensitive|guardrail|moderat"
)


def is_overflow(detail: str) -> bool:
    return bool(_OVERFLOW.search(detail))


def read_named_window(detail: str) -> int | None:
    """Return the window that a complaint about a prompt's length names, if it does."""
    found = _NAMED_WINDOW.search(detail)
    return int(found[1].replace(",", "")) if found else None


def may_be_about_a_field(error: ModelError, status: int, complaint: str) -> bool:
    """Say whether the request might work without one of its fields."""
    if error.failure is Failure.UNAVAILABLE:
        # Some servers answer a feature that they lack with a 500 that names it.
        return bool(_UNKNOWN_FIELD.search(complaint))
    return error.failure is Failure.MISCONFIGURED and status != HTTPStatus.NOT_FOUND


def explain_unreachable(endpoint: Endpoint, error: Exception) -> ModelError:
    reason = _find_reason(error)
    message = gettext_noop(
        "The model's server at %(host)s can't be reached. "
        "Check its address, and that it is running."
    )
    if reason:
        message = gettext_noop(
            "The model's server at %(host)s can't be reached (%(reason)s). "
            "Check its address, and that it is running."
        )
    return TransientError(Failure.UNAVAILABLE, message % {"host": endpoint.host, "reason": reason})


def explain_rejection(
    endpoint: Endpoint, status: int, body: object, headers: Mapping[str, str]
) -> ModelError:
    """Explain a server's error. One that arrives in the middle of a stream has the status 200."""
    failure, message, is_passing = _classify(endpoint, status, str(body))
    # A server that turns a key down tends to quote it, in a form of its own.
    quotation = "" if status == HTTPStatus.UNAUTHORIZED else quote(body, endpoint)
    if is_passing:
        return TransientError(failure, message, read_wait_seconds(headers), quotation=quotation)
    return ModelError(failure, message, quotation=quotation, is_lasting=True)


def quote(body: object, endpoint: Endpoint) -> str:
    """Return a server's words on one short line, without its key or its address's password."""
    text = make_storable(_find_words(body))
    if text.lstrip().startswith("<"):
        return ""  # A proxy's error page.
    for secret in filter(None, (endpoint.key, urlsplit(endpoint.address).password)):
        text = text.replace(secret, "[key]")
    starts = range(len(endpoint.key) - KEY_PIECE_CHARACTERS + 1)
    pieces = {endpoint.key[start : start + KEY_PIECE_CHARACTERS] for start in starts}
    line = " ".join(
        "[key]" if any(piece in word for piece in pieces) else _KEY_LIKE.sub("[key]", word)
        for word in text[: MAX_QUOTED_CHARACTERS * 10].split()
    )
    return line if len(line) <= MAX_QUOTED_CHARACTERS else f"{line[:MAX_QUOTED_CHARACTERS]}…"


def read_wait_seconds(headers: Mapping[str, str]) -> float | None:
    """Return the wait that the server's Retry-After headers ask for, if any."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError, TypeError):
        moment = parsedate_to_datetime(headers["retry-after"])
        return max(0.0, (moment - datetime.now(UTC)).total_seconds())
    return None


def _find_reason(error: BaseException | None) -> str:
    """Look under the layers of the SDK and its HTTP client for what the system said."""
    if error is None:
        return ""
    for kind, reason in _REASONS_UNREACHABLE.items():
        if isinstance(error, kind):
            return reason
    # A name with several addresses fails once for each.
    if isinstance(error, BaseExceptionGroup):
        return _find_reason(error.exceptions[0])
    return _find_reason(error.__cause__ or error.__context__)


def _classify(endpoint: Endpoint, status: int, detail: str) -> tuple[Failure, str, bool]:
    """Return the failure, its message, and whether it may be gone on a second try."""
    if status == HTTPStatus.PAYMENT_REQUIRED or _NO_CREDIT.search(detail):
        return (
            Failure.RATE_LIMIT,
            gettext_noop("The account behind the model's key has no credit."),
            False,
        )
    if status == HTTPStatus.TOO_MANY_REQUESTS or "rate_limit" in detail:
        message = gettext_noop("The model's rate limit was reached. Wait a little, then retry.")
        return Failure.RATE_LIMIT, message, True
    if _FILTERED.search(detail):
        return Failure.REFUSAL, REFUSAL, False
    if status in {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}:
        refused = gettext_noop(
            "The model's server did not accept the API key. Check the model settings."
        )
        missing = gettext_noop("The model's server needs an API key. Check the model settings.")
        return Failure.WRONG_KEY, refused if endpoint.key else missing, False
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or is_overflow(detail):
        return Failure.CONTEXT_OVERFLOW, CONTEXT_OVERFLOW, False
    if status == HTTPStatus.OK:
        return Failure.CUT_SHORT, CUT_SHORT, True
    if status in OVERLOADED:
        message = gettext_noop(
            "The model's server is busy or unavailable (error %(status)s). Retry in a moment."
        ) % {"status": status}
        return Failure.UNAVAILABLE, message, True
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.REQUEST_TIMEOUT:
        return (
            Failure.UNAVAILABLE,
            gettext_noop("The model's server failed (error %(status)s).") % {"status": status},
            True,
        )
    if status == HTTPStatus.NOT_FOUND:
        message = gettext_noop(
            "The server at %(host)s answered 404. Check the model's name, and the "
            "address: an OpenAI-compatible one usually ends in /v1."
        ) % {"host": endpoint.host}
        return Failure.MISCONFIGURED, message, False
    return Failure.MISCONFIGURED, f"The model's server refused the request (error {status})", False


def _find_words(body: object) -> str:
    """Dig the message out of an error, which each server nests in its own way."""
    match body:
        case {"metadata": {"raw": str(inner)}} | [inner]:
            return _find_words(inner)
        case Mapping() if inner := body.get("message") or body.get("error") or body.get("detail"):
            return _find_words(inner)
    return str(body or "")


def read_ending(reason: str, usage: Usage, endpoint: Endpoint) -> Ended:
    """Return how a reply ended. Raise `ModelError` unless the reason is known to be a good one."""
    word = reason.lower()
    if word in FINISHED or word in OUT_OF_TOKENS:
        return Ended(usage, cut_off=word in OUT_OF_TOKENS)
    if word == "model_context_window_exceeded":
        raise ModelError(Failure.CONTEXT_OVERFLOW, CONTEXT_OVERFLOW)
    if word == "schema_enforcement_failed":
        raise TransientError(
            Failure.CUT_SHORT, gettext_noop("The model's reply didn't keep to its format.")
        )
    quotation = quote(reason, endpoint)
    if _DECLINED.search(word):
        is_plain = word in {"refusal", "content_filter"}
        raise ModelError(Failure.REFUSAL, REFUSAL, quotation="" if is_plain else quotation)
    raise TransientError(Failure.CUT_SHORT, CUT_SHORT, quotation=quotation)
