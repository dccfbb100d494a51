"""One-time links that create an account: the site's first owner, or a user with a chosen role."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import UNUSABLE_PASSWORD_PREFIX
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Invitation, OwnerInvitation, User
from accounts.tokens import hash_secret

DEFAULT_DAYS = 7
MOST_DAYS = 90

SECRET_BYTES = 24


def invite(
    owner: User, role: str, *, days: int, note: str, secret: str = ""
) -> tuple[Invitation, str]:
    """Return a new invitation and its secret, which can't be read back later."""
    secret = secret or secrets.token_urlsafe(SECRET_BYTES)
    invitation = Invitation.objects.create(
        digest=hash_secret(secret),
        role=role,
        note=note,
        invited_by=owner,
        expires_at=timezone.now() + timedelta(days=days),
    )
    return invitation, secret


def get_open_invitations() -> QuerySet[Invitation]:
    """Return the links that still work. Those of someone who is no longer an owner don't."""
    owners = User.objects.filter(is_superuser=True, is_active=True)
    return Invitation.objects.filter(
        used_at=None, expires_at__gt=timezone.now(), invited_by__in=owners
    )


def find_invitation(secret: str) -> Invitation | None:
    return get_open_invitations().filter(digest=hash_secret(secret)).first()


@transaction.atomic
def accept(invitation: Invitation, user: User) -> None:
    """Save a new user with the invitation's role. Of several who race, only one succeeds."""
    user.role = invitation.role
    user.save()
    unused = get_open_invitations().filter(pk=invitation.pk)
    if not unused.update(used_at=timezone.now(), used_by=user):
        raise InvitationSpent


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


def is_owner_link_valid(secret: str) -> bool:
    return OwnerInvitation.objects.filter(digest=hash_secret(secret)).exists() and not has_owner()


@transaction.atomic
def save_as_owner(user: User, *, secret: str) -> None:
    """Save the user as the owner. Of several who race with any links, only one succeeds."""
    links = OwnerInvitation.objects.select_for_update().order_by("pk")
    if hash_secret(secret) not in [link.digest for link in links] or has_owner():
        raise InvitationSpent
    OwnerInvitation.objects.all().delete()
    user.is_superuser = True
    user.save()
