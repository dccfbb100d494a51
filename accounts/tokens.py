"""API tokens, stored only as digests, and the short-lived player tokens that they sign."""

import hashlib
import secrets
import time
from dataclasses import replace
from datetime import datetime

from django.core import signing
from django.db.models import Q

from accounts.models import ApiToken, Grant, User

# Each makes a leaked token easy to recognize, and keeps it from starting with a dash.
TOKEN_PREFIX = "hs_"
PLAYER_TOKEN_PREFIX = "hsp_"
TOKEN_BYTES = 32
HINT_CHARACTERS = 8


def issue_token(
    user: User,
    *,
    name: str = "",
    world_id: int | None = None,
    play_only: bool = False,
    secret: str = "",
) -> str:
    """Return a new token for the user. It can't be read back later."""
    token = TOKEN_PREFIX + (secret or secrets.token_urlsafe(TOKEN_BYTES))
    ApiToken.objects.create(
        user=user,
        digest=hash_secret(token),
        hint=token[:HINT_CHARACTERS],
        name=name,
        world_id=world_id,
        play_only=play_only,
    )
    return token


def issue_player_token(token_id: int, player_id: int, expires_at: datetime) -> str:
    """Return a token for one player. Nothing is stored, and revoking its parent ends it."""
    claims = [token_id, player_id, expires_at.timestamp()]
    return PLAYER_TOKEN_PREFIX + _get_signer().sign_object(claims)


def find_user(raw_token: str) -> User | None:
    """Return the active user who holds this token, with its grant. Any text is safe to pass."""
    if not raw_token.startswith(PLAYER_TOKEN_PREFIX):
        return _find_holder(Q(digest=hash_secret(raw_token)))
    try:
        signed = raw_token.removeprefix(PLAYER_TOKEN_PREFIX)
        token_id, player_id, expires_at = _get_signer().unsign_object(signed)
    except (signing.BadSignature, UnicodeError):
        return None
    if expires_at <= time.time() or (user := _find_holder(Q(pk=token_id))) is None:
        return None
    user.grant = replace(user.grant, play_only=True, player_id=player_id, expires_at=expires_at)
    return user


def is_current(grant: Grant) -> bool:
    """Say whether the token that opened a long-lived connection, if any, is still valid."""
    if grant.token_id is None:
        return True
    held = ApiToken.objects.filter(pk=grant.token_id, user__is_active=True)
    return not grant.has_expired() and held.exists()


def hash_secret(secret: str) -> str:
    # Unlike a password, a long random secret needs neither salt nor a slow hash.
    return hashlib.sha256(secret.encode(errors="surrogatepass")).hexdigest()


def _find_holder(which: Q) -> User | None:
    for token in ApiToken.objects.filter(which, user__is_active=True).select_related("user"):
        token.user.grant = Grant(token.pk, token.world_id, token.play_only)
        return token.user
    return None


def _get_signer() -> signing.Signer:
    # A browser sends a socket's token as a subprotocol, which can't hold the usual colon.
    return signing.Signer(salt="hearsay.player-token", sep=".")
