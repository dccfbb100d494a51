"""API tokens, stored only as digests."""

import hashlib
import secrets

from accounts.grants import Grant
from accounts.models import ApiToken, User

# Makes a leaked token easy to recognize, and keeps it from starting with a dash.
TOKEN_PREFIX = "hs_"
TOKEN_BYTES = 32
HINT_CHARACTERS = 8


def issue_token(user: User) -> str:
    """Return a new token for the user. It can't be read back later."""
    token = TOKEN_PREFIX + secrets.token_urlsafe(TOKEN_BYTES)
    ApiToken.objects.create(user=user, digest=hash_secret(token), hint=token[:HINT_CHARACTERS])
    return token


def find_user(raw_token: str) -> User | None:
    """Return the active user who holds this token, in one query. Any text is safe to pass."""
    return User.objects.filter(api_tokens__digest=hash_secret(raw_token), is_active=True).first()


def hash_secret(secret: str) -> str:
    # Unlike a password, a long random secret needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def is_current(grant: Grant) -> bool:
    """Say whether the token that a lasting connection came with, if any, still holds."""
    return grant.token_id is None or ApiToken.objects.filter(pk=grant.token_id).exists()
