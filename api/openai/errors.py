"""Errors in OpenAI's shape, from which its clients pick the class to raise."""

from http import HTTPStatus
from typing import Any

from django.http import HttpResponse, JsonResponse

from api import problems
from inference.interface import Failure
from turns.errors import NO_DATABASE
from turns.replies.attempts import INTERRUPTED
from turns.replies.streaming import STARTED_OVER

_TYPES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "authentication_error",
    HTTPStatus.FORBIDDEN: "permission_error",
    HTTPStatus.TOO_MANY_REQUESTS: "rate_limit_error",
}
# The failures that are worth retrying, besides those with a `retry_after`.
_TEMPORARY_FAILURES = {
    Failure.RATE_LIMIT,
    Failure.UNAVAILABLE,
    Failure.TIMEOUT,
    Failure.CUT_SHORT,
    INTERRUPTED,
    STARTED_OVER,
    NO_DATABASE,
}


def describe_error(problem: dict[str, Any]) -> dict[str, Any]:
    is_ours = problem["status"] >= HTTPStatus.INTERNAL_SERVER_ERROR
    kind = "server_error" if is_ours else _TYPES.get(problem["status"], "invalid_request_error")
    return {
        "error": {
            "message": problem["detail"],
            "type": kind,
            "param": next(iter(problem.get("errors", ())), None),
            "code": problem["code"],
        }
    }


def list_retry_headers(problem: dict[str, Any]) -> dict[str, str]:
    """Keep OpenAI's SDKs, which retry any 409 or 5xx, from repeating a lasting failure."""
    may_pass = problem["code"] in _TEMPORARY_FAILURES or "retry_after" in problem
    return {} if may_pass and not problem.get("lasting") else {"x-should-retry": "false"}


def respond(problem: dict[str, Any]) -> HttpResponse:
    headers = problems.list_headers(problem) | list_retry_headers(problem)
    return JsonResponse(describe_error(problem), status=problem["status"], headers=headers)
