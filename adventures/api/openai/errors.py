"""Errors in OpenAI's shape, from which its clients pick the class to raise."""

from http import HTTPStatus
from typing import Any

from django.http import HttpResponse, JsonResponse

from adventures.api import problems

_TYPES: dict[int, str] = {
    HTTPStatus.UNAUTHORIZED: "authentication_error",
    HTTPStatus.FORBIDDEN: "permission_error",
    HTTPStatus.TOO_MANY_REQUESTS: "rate_limit_error",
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


def respond(problem: dict[str, Any]) -> HttpResponse:
    headers = problems.list_headers(problem)
    return JsonResponse(describe_error(problem), status=problem["status"], headers=headers)
