"""Bearer tokens for both APIs. The play page uses its session and CSRF token instead."""

from typing import Any

from django.http import HttpRequest
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer, SessionAuth
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed

from accounts.models import User
from accounts.tokens import find_user
from turns.database import run_unit

BAD_TOKEN = "Send a valid API token, as `Authorization: Bearer TOKEN`."


def read_token(request: HttpRequest) -> str | None:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else None


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: HttpRequest) -> tuple[User, None] | None:
        if (token := read_token(request)) is None:
            return None
        if user := find_user(token):
            return user, None
        raise AuthenticationFailed(BAD_TOKEN)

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
        if user := await run_unit(find_user, token):
            return user
        raise AuthenticationError


class GameSession(SessionAuth):
    async def __call__(self, request: HttpRequest) -> User | None:
        # Without a session there is nothing to forge, and the answer should be 401, not 403.
        return (
            await self.authenticate(request, None) if self.param_name in request.COOKIES else None
        )

    async def authenticate(self, request: HttpRequest, key: str | None) -> User | None:
        self._get_key(request)  # Raises unless the CSRF token is right.
        user = await request.auser()
        return user if isinstance(user, User) else None
