"""Turn errors into `application/problem+json` responses, for both APIs."""

import logging
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpResponse, JsonResponse
from rest_framework.exceptions import APIException, ValidationError

from adventures.report_holds import HELD
from inference.budget import PromptTooLong
from inference.interface import Failure
from turns.errors import NO_DATABASE, Invalid, Refused, Vanished, is_vanished_row
from turns.replies.attempts import INTERRUPTED, ReplyFailed

PROBLEM_JSON = "application/problem+json"
# An error may repeat what was sent, so a refusal names only so many, and clips each.
ERRORS_SHOWN = 20
ERROR_CHARACTERS = 400

logger = logging.getLogger(__name__)

# Any other failure of a reply is the model's, and answers 502.
_FAILURE_STATUS: dict[str, HTTPStatus] = {
    PromptTooLong.code: HTTPStatus.UNPROCESSABLE_ENTITY,
    "stopped": HTTPStatus.CONFLICT,
    INTERRUPTED: HTTPStatus.CONFLICT,
    HELD: HTTPStatus.CONFLICT,
    "server_error": HTTPStatus.INTERNAL_SERVER_ERROR,
    NO_DATABASE: HTTPStatus.SERVICE_UNAVAILABLE,
    Failure.RATE_LIMIT: HTTPStatus.SERVICE_UNAVAILABLE,
    Failure.UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    Failure.TIMEOUT: HTTPStatus.GATEWAY_TIMEOUT,
}


def describe_problem(status: int, code: str, detail: str, **more: Any) -> dict[str, Any]:
    title = HTTPStatus(status).phrase
    return {"title": title, "status": int(status), "code": code, "detail": detail, **more}


def describe_invalid(errors: Mapping[str, list[str]]) -> dict[str, Any]:
    errors = {
        _clip(field): list(map(_clip, messages[:ERRORS_SHOWN]))
        for field, messages in islice(errors.items(), ERRORS_SHOWN)
    }
    detail = " ".join(f"{field}: {' '.join(messages)}" for field, messages in errors.items())
    return describe_problem(HTTPStatus.BAD_REQUEST, Invalid.code, detail, errors=errors)


def _clip(text: str) -> str:
    return text if len(text) <= ERROR_CHARACTERS else f"{text[:ERROR_CHARACTERS]}…"


def describe_missing() -> dict[str, Any]:
    return describe_problem(HTTPStatus.NOT_FOUND, "not_found", "There is no such thing here.")


def describe_wrong_method(allowed: str) -> dict[str, Any]:
    detail = f"This route takes {allowed}."
    return describe_problem(HTTPStatus.METHOD_NOT_ALLOWED, "method_not_allowed", detail)


def describe_too_big() -> dict[str, Any]:
    detail = f"The body is larger than {settings.DATA_UPLOAD_MAX_MEMORY_SIZE:,} bytes."
    return describe_problem(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", detail)


def describe_refusal(refusal: Refused) -> dict[str, Any]:
    more: dict[str, Any] = {}
    if isinstance(refusal, Invalid):
        more["errors"] = {_clip(refusal.field): [str(refusal)]}
    if refusal.retry_after is not None:
        more["retry_after"] = refusal.retry_after
    return describe_problem(refusal.status, refusal.code, str(refusal), **more)


def describe_vanished(error: Exception) -> dict[str, Any]:
    logger.warning("A request lost a row to a deletion", exc_info=error)
    return describe_refusal(Vanished())


def describe_failure(failure: ReplyFailed) -> dict[str, Any]:
    status = _FAILURE_STATUS.get(failure.code, HTTPStatus.BAD_GATEWAY)
    problem = describe_problem(status, failure.code, str(failure))
    return problem | ({"lasting": True} if failure.is_lasting else {})


def list_headers(problem: dict[str, Any]) -> dict[str, str]:
    headers = {}
    if problem["status"] == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if "retry_after" in problem:
        headers["Retry-After"] = str(problem["retry_after"])
    return headers


def respond(problem: dict[str, Any]) -> JsonResponse:
    return JsonResponse(
        problem, status=problem["status"], content_type=PROBLEM_JSON, headers=list_headers(problem)
    )


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    match error:
        case Refused():
            problem = describe_refusal(error)
        case Http404():
            problem = describe_missing()
        case RequestDataTooBig():
            problem = describe_too_big()
        case ValidationError():
            problem = describe_invalid(
                dict(islice(_flatten_errors(error.detail, ""), ERRORS_SHOWN))
            )
        case APIException():
            problem = describe_problem(error.status_code, error.default_code, str(error.detail))
        case _ if is_vanished_row(error):
            problem = describe_vanished(error)
        case _:
            return None
    return respond(problem)


def _flatten_errors(detail: Any, field: str) -> Iterator[tuple[str, list[str]]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _flatten_errors(inner, f"{field}.{key}" if field else str(key))
    else:
        messages = detail if isinstance(detail, list) else [detail]
        yield field or "body", [str(message) for message in messages]
