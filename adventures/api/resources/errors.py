from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import Http404, HttpResponse
from rest_framework.exceptions import APIException, ValidationError

from adventures.api import problems
from turns.errors import Refused


def handle_exception(error: Exception, context: dict[str, Any]) -> HttpResponse | None:
    match error:
        case Refused():
            problem = problems.describe_refusal(error)
        case Http404():
            problem = problems.describe_missing()
        case RequestDataTooBig():
            problem = problems.describe_too_big()
        case ValidationError():
            problem = problems.describe_invalid(dict(_flatten(error.detail, "")))
        case APIException():
            problem = problems.describe_problem(
                error.status_code, error.default_code, str(error.detail)
            )
        case _:
            return None
    return problems.respond(problem)


def _flatten(detail: Any, field: str) -> Iterator[tuple[str, list[str]]]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _flatten(inner, f"{field}.{key}" if field else str(key))
    else:
        messages = detail if isinstance(detail, list) else [detail]
        yield field or "body", [str(message) for message in messages]
