"""A shorter way in for a game's calls, which carry a token and need no session or page policy."""

from collections.abc import Awaitable, Callable

from asgiref.sync import iscoroutinefunction
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponseBase
from django.urls import resolve
from django.utils.decorators import sync_and_async_middleware

GAME_CALLS = "/api/game/v1/adventures/"

Handler = Callable[[HttpRequest], Awaitable[HttpResponseBase]]


@sync_and_async_middleware
def game_call_middleware(get_response: Handler) -> Handler:
    """Skip the later middleware, each of which costs an async view two trips to a thread."""
    if not iscoroutinefunction(get_response):
        raise MiddlewareNotUsed

    async def answer(request: HttpRequest) -> HttpResponseBase:
        if _is_game_call(request):
            request.get_host()  # Raises unless the name is in ALLOWED_HOSTS.
            route = request.resolver_match = resolve(request.path_info)
            if iscoroutinefunction(route.func):
                return await route.func(request, *route.args, **route.kwargs)
        return await get_response(request)

    return answer


def _is_game_call(request: HttpRequest) -> bool:
    return (
        request.path_info.startswith(GAME_CALLS)
        and request.META.get("HTTP_AUTHORIZATION", "").startswith("Bearer ")
        # A call from another site's page needs the CORS middleware.
        and "HTTP_ORIGIN" not in request.META
    )
