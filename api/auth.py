"""Bearer tokens for both APIs. The play page uses its session and CSRF token instead."""

from typing import Any

from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer, SessionAuth
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import NotAuthenticated

from accounts.models import User
from accounts.tokens import find_user
from turns import limits
from turns.database import run_in_db_thread
from turns.errors import Forbidden
from turns.models import Player

BAD_TOKEN = "Send a valid API token, as `Authorization: Bearer TOKEN`."

# All that a player's token may call. A new route is closed to it until it is named here.
PLAYER_ROUTES = {
    "GET": {
        *("game:get_npc", "game:list_groups", "game:get_group", "resources:turn-list"),
        "game:read_events",
    },
    "POST": {
        *("game:chat", "game:greet", "game:say_in_group", "game:leave_group"),
        *("game:continue_chat", "game:continue_group", "game:start_scene"),
        *("game:undo", "game:redo", "game:retry", "game:choose", "game:stop"),
    },
}


def read_token(request: HttpRequest) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


def authenticate_token(request: HttpRequest, token: str) -> User | None:
    """Return the token's user, or None. Raise if the call exceeds its rate or its routes."""
    if (user := find_user(token)) is None:
        return None
    limits.admit_call(user)
    if user.grant.player_id is None:
        return user
    # Erasing or linking the player ends the token, and a 401 tells its client to get another.
    if not Player.objects.filter(pk=user.grant.player_id).exists():
        return None
    if not _is_open_to_players(request):
        raise Forbidden("A player's token reaches only that player's chats.")
    return user


def _is_open_to_players(request: HttpRequest) -> bool:
    route = request.resolver_match
    return request.path_info.startswith("/v1/") or bool(
        route and route.view_name in PLAYER_ROUTES.get(str(request.method), ())
    )


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: HttpRequest) -> tuple[User, None] | None:
        if (token := read_token(request)) is None:
            return None
        if user := authenticate_token(request, token):
            return user, None
        raise NotAuthenticated(BAD_TOKEN)

    def authenticate_header(self, request: HttpRequest) -> str:
        return "Bearer"


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = BearerAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class GameToken(HttpBearer):
    async def __call__(self, request: HttpRequest) -> User | None:
        token = read_token(request)
        return None if token is None else await self.authenticate(request, token)

    async def authenticate(self, request: HttpRequest, token: str) -> User:
        if user := await run_in_db_thread(authenticate_token, request, token):
            return user
        raise AuthenticationError


class GameSession(SessionAuth):
    async def __call__(self, request: HttpRequest) -> User | None:
        # Without a session there is nothing to forge, and the answer should be 401, not 403.
        if self.param_name not in request.COOKIES:
            return None
        # Ninja checks the CSRF token, and then calls `authenticate`.
        signing_in: Any = super().__call__(request)
        return await signing_in

    async def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        user = await request.auser()
        if not isinstance(user, User):
            return None
        await run_in_db_thread(limits.admit_call, user)
        return user
