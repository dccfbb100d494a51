"""The one-time link that gives a new site its owner."""

import secrets

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction

from accounts.models import OwnerInvitation, User
from accounts.tokens import hash_secret

SECRET_BYTES = 24


class InvitationSpent(Exception):
    """The link was used or replaced, or the site has an owner by now."""


def has_owner() -> bool:
    """Say whether a superuser can sign in. One that has only API tokens doesn't count."""
    superusers = User.objects.filter(is_superuser=True, is_active=True)
    return superusers.exclude(password__startswith=UNUSABLE_PASSWORD_PREFIX).exists()


@transaction.atomic
def invite_owner(*, keep_earlier: bool = False) -> str | None:
    """Return the secret of a new link unless there is an owner. Earlier ones are void, or kept."""
    if not keep_earlier:
        OwnerInvitation.objects.all().delete()
    if has_owner():
        return None
    secret = secrets.token_urlsafe(SECRET_BYTES)
    OwnerInvitation.objects.create(digest=hash_secret(secret))
    return secret


def is_invited(secret: str) -> bool:
    return OwnerInvitation.objects.filter(digest=hash_secret(secret)).exists() and not has_owner()


@transaction.atomic
def crown_owner(user: User, *, secret: str) -> None:
    """Save the user as the owner. Of several who race with any links, only one succeeds."""
    links = OwnerInvitation.objects.select_for_update().order_by("pk")
    if hash_secret(secret) not in [link.digest for link in links] or has_owner():
        raise InvitationSpent
    OwnerInvitation.objects.all().delete()
    user.is_superuser = True
    user.save()
