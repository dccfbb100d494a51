"""Check a browser's session again, for a connection that outlasts the request that opened it."""

from datetime import datetime

from django.contrib.auth import HASH_SESSION_KEY
from django.contrib.sessions.models import Session
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from accounts.models import User


def find_expiry(session_key: str | None, user_id: int) -> datetime | None:
    """Return when the session will end, or None if it no longer signs that account in."""
    session = Session.objects.filter(pk=session_key, expire_date__gt=timezone.now()).first()
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if session is None or user is None:
        return None
    stored = session.get_decoded().get(HASH_SESSION_KEY, "")
    has_same_password = constant_time_compare(stored, user.get_session_auth_hash())
    return session.expire_date if has_same_password else None
