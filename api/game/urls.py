"""The game API's setup: its routers, path converters and exception handlers."""

from collections.abc import Awaitable, Callable
from functools import wraps
from http import HTTPStatus
from inspect import iscoroutinefunction
from typing import Any

from django.core.exceptions import ObjectDoesNotExist, RequestDataTooBig
from django.db import IntegrityError
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.urls import register_converter
from django.urls.converters import StringConverter
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.parser import Parser

from api import problems
from api.auth import BAD_TOKEN, GameSession, GameToken
from api.game import (
    authoring,
    events,
    games,
    groups,
    identity,
    memories,
    npcs,
    player_tokens,
    saves,
    sharing,
    state,
    steering,
    story,
    talks,
    ticks,
    time_zones,
    voices,
)
from api.openapi_docs.generators import DocumentedAPI
from api.parsers import parse_object
from turns.errors import Invalid, Refused, is_vanished_row
from turns.replies.attempts import ReplyFailed

AsyncView = Callable[..., Awaitable[HttpResponse]]


class WordConverter(StringConverter):
    """A slug in any script. Any other text gets a 404 without a query."""

    regex = r"[-\w]+"


class AnyConverter(StringConverter):
    """A game's id, which may hold slashes and line breaks."""

    regex = r"[\s\S]+"


class CleanParser(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        return parse_object(request.body)


def refuse_stray_queries(view: Callable[..., Any]) -> Callable[..., Any]:
    """A `player_id` ignored in the query would make a private change a public one."""

    @wraps(view)
    def checked(request: HttpRequest, **given: Any) -> Any:
        if request.method != "GET" and (stray := request.GET.keys() - given.keys()):
            raise Invalid(min(stray), "This route doesn't take it in the query.")
        return view(request, **given)

    return checked


register_converter(AnyConverter, "any")
register_converter(WordConverter, "word")

api = DocumentedAPI(
    title="Hearsay game API",
    version="1",
    urls_namespace="game",
    auth=[GameToken(), GameSession()],
    parser=CleanParser(),
)
api.add_decorator(refuse_stray_queries)
api.add_router("games", games.router)
api.add_router("worlds", authoring.router)
for subject in (
    story,
    saves,
    steering,
    state,
    events,
    memories,
    npcs,
    talks,
    voices,
    ticks,
    groups,
    identity,
    sharing,
    player_tokens,
    time_zones,
):
    api.add_router("adventures", subject.router)


@api.exception_handler(Refused)
def answer_refusal(request: HttpRequest, error: Refused) -> HttpResponse:
    return problems.respond(problems.describe_refusal(error))


@api.exception_handler(ReplyFailed)
def answer_failure(request: HttpRequest, error: ReplyFailed) -> HttpResponse:
    return problems.respond(problems.describe_failure(error))


@api.exception_handler(IntegrityError)
@api.exception_handler(ObjectDoesNotExist)
def answer_vanished(request: HttpRequest, error: Exception) -> HttpResponse:
    if not is_vanished_row(error):
        raise error
    return problems.respond(problems.describe_vanished(error))


@api.exception_handler(Http404)
def answer_missing(request: HttpRequest, error: Http404) -> HttpResponse:
    return problems.respond(problems.describe_missing())


@api.exception_handler(RequestDataTooBig)
def answer_too_big(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return problems.respond(problems.describe_too_big())


@api.exception_handler(AuthenticationError)
def answer_unauthenticated(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    problem = problems.describe_problem(HTTPStatus.UNAUTHORIZED, "not_authenticated", BAD_TOKEN)
    return problems.respond(problem)


@api.exception_handler(HttpError)
def answer_http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja wraps whatever the parser raises.
    if isinstance(error.__cause__, Refused):
        return answer_refusal(request, error.__cause__)
    return problems.respond(problems.describe_problem(error.status_code, "refused", str(error)))


@api.exception_handler(ValidationError)
def answer_invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    errors: dict[str, list[str]] = {}
    for each in error.errors:
        # A location starts with where the value was sent, and for a body with the parameter's name.
        source, *path = each["loc"]
        field = ".".join(map(str, path[1:] if source == "body" else path)) or source
        errors.setdefault(field, []).append(each["msg"].rstrip(".") + ".")
    return problems.respond(problems.describe_invalid(errors))


def explain_wrong_method(view: AsyncView) -> AsyncView:
    """Ninja answers a wrong method in plain text, before any handler can see it."""

    @wraps(view)
    async def explained(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        response = await view(request, **kwargs)
        if not isinstance(response, HttpResponseNotAllowed):
            return response
        explanation = problems.respond(problems.describe_wrong_method(response["Allow"]))
        explanation["Allow"] = response["Allow"]
        return explanation

    return explained


urlpatterns: list[Any] = api.urls[0]
app_name = api.urls_namespace
for route in urlpatterns:
    if iscoroutinefunction(route.callback):
        route.callback = explain_wrong_method(route.callback)
