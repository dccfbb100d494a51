"""Turn what went wrong into a message that a player can act on."""

import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from textwrap import shorten

from inference.backends.base import PassingError
from inference.interface import Failure, ModelError
from inference.spec import Endpoint

MAX_QUOTED_CHARACTERS = 200

CUT_SHORT = "The model's reply broke off before it was finished."
REFUSAL = "The model declined to write this. Retry, or change your last action."
CONTEXT_OVERFLOW = (
    "The prompt is too long for this model. Lower the context length in the adventure's settings."
)

_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input|sequence) is too long"
    r"|too many tokens|maximum (model|sequence) length|longer than the maximum|model maximum",
    re.IGNORECASE,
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


def is_overflow(detail: str) -> bool:
    return bool(_OVERFLOW.search(detail))


def explain_unreachable(endpoint: Endpoint, error: Exception) -> ModelError:
    reason = _find_reason(error)
    return PassingError(
        Failure.UNAVAILABLE,
        f"The model's server at {endpoint.host} can't be reached{reason and f' ({reason})'}. "
        "Check its address, and that it is running.",
    )


def explain_rejection(
    endpoint: Endpoint, status: int, body: object, headers: Mapping[str, str]
) -> ModelError:
    """Explain a server's error. One that arrives in the middle of a stream has the status 200."""
    detail = str(body)
    if status == HTTPStatus.PAYMENT_REQUIRED or _NO_CREDIT.search(detail):
        return ModelError(Failure.RATE_LIMIT, "The account behind the model's key has no credit.")
    if status == HTTPStatus.TOO_MANY_REQUESTS or "rate_limit" in detail:
        return PassingError(
            Failure.RATE_LIMIT,
            "The model's rate limit was reached. Wait a little, then retry.",
            read_wait_seconds(headers),
        )
    if _FILTERED.search(detail):
        return ModelError(Failure.REFUSAL, REFUSAL)
    if status in {HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN}:
        problem = "did not accept the API key" if endpoint.key else "needs an API key"
        return ModelError(
            Failure.WRONG_KEY, f"The model's server {problem}. Check the model settings."
        )
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or is_overflow(detail):
        return ModelError(Failure.CONTEXT_OVERFLOW, CONTEXT_OVERFLOW)
    if status == HTTPStatus.OK:
        return PassingError(Failure.CUT_SHORT, CUT_SHORT)
    if status >= HTTPStatus.INTERNAL_SERVER_ERROR or status == HTTPStatus.REQUEST_TIMEOUT:
        return PassingError(
            Failure.UNAVAILABLE,
            f"The model's server is overloaded or failing (error {status}). Retry in a moment.",
            read_wait_seconds(headers),
        )
    if status == HTTPStatus.NOT_FOUND:
        return ModelError(
            Failure.MISCONFIGURED,
            f"The server at {endpoint.host} has no such model or address. Check the model's name, "
            "and the address: an OpenAI-compatible one usually ends in /v1.",
        )
    return ModelError(
        Failure.MISCONFIGURED,
        f"The model's server refused the request (error {status})",
        quotation=_quote(body, endpoint.key),
    )


def read_wait_seconds(headers: Mapping[str, str]) -> float | None:
    """Return how long the server asked to be left alone, if it did."""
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


def _quote(body: object, key: str) -> str:
    while isinstance(body, Mapping) and (inner := body.get("error") or body.get("message")):
        body = inner
    text = str(body).replace(key, "[key]") if key else str(body)
    return shorten(_KEY_LIKE.sub("[key]", text), MAX_QUOTED_CHARACTERS, placeholder="…")
