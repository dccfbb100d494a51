"""The `/healthz` check, and the 400, 403, 404 and 500 handlers."""

import sys
from http import HTTPStatus

from django.core.exceptions import DisallowedHost
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from api.openai import errors
from api.problems import PROBLEM_JSON
from operations.hosts import UNKNOWN_HOST
from turns.errors import NO_DATABASE, NO_DATABASE_DETAIL, NO_DATABASE_RETRY_SECONDS, OUTAGES


@require_safe
@never_cache
def report_health(request: HttpRequest) -> JsonResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "no database"}, status=HTTPStatus.SERVICE_UNAVAILABLE)
    return JsonResponse({"status": "ok"})


def answer_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, DisallowedHost):
        return build_error_response(request, HTTPStatus.BAD_REQUEST, UNKNOWN_HOST)
    return build_error_response(
        request, HTTPStatus.BAD_REQUEST, gettext("The request is malformed or too large.")
    )


def answer_forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_error_response(
        request, HTTPStatus.FORBIDDEN, gettext("Your account isn't allowed to do that.")
    )


def answer_stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    detail = gettext(
        "The page was out of date, or cookies are off. Go back, reload it and try again."
    )
    return build_error_response(request, HTTPStatus.FORBIDDEN, detail)


def answer_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return build_error_response(
        request, HTTPStatus.NOT_FOUND, gettext("There is nothing at this address.")
    )


def answer_server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), OUTAGES):
        response = build_error_response(
            request, HTTPStatus.SERVICE_UNAVAILABLE, NO_DATABASE_DETAIL, NO_DATABASE
        )
        response["Retry-After"] = NO_DATABASE_RETRY_SECONDS
        return response
    detail = gettext("Something went wrong on the server. Its log has the details.")
    return build_error_response(request, HTTPStatus.INTERNAL_SERVER_ERROR, detail)


def build_error_response(
    request: HttpRequest, status: HTTPStatus, detail: str, code: str = ""
) -> HttpResponse:
    """Answer an API client with problem+json, and anyone else with a page."""
    problem = {
        "title": status.phrase,
        "status": status.value,
        "detail": detail,
        "code": code or status.name.lower(),
    }
    if request.path_info.startswith("/v1/"):
        # OpenAI's clients show only what is under `error`.
        body = problem | errors.describe_error(problem)
        headers = errors.list_retry_headers(problem)
        return JsonResponse(body, status=status, content_type=PROBLEM_JSON, headers=headers)
    if request.path_info.startswith("/api/"):
        return JsonResponse(problem, status=status, content_type=PROBLEM_JSON)
    # Rendered without the request: its session or the database may be what failed.
    return HttpResponse(render_to_string("error.html", problem), status=status)
