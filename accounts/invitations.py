"""Links that each create one account, with the role that an owner chose."""

import secrets
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import Invitation, User
from accounts.owner import SECRET_BYTES, InvitationSpent
from accounts.tokens import hash_secret

DEFAULT_DAYS = 7
MOST_DAYS = 90


def invite(owner: User, role: str, *, days: int, note: str) -> tuple[Invitation, str]:
    """Return a new invitation and its secret, which can't be read back later."""
    secret = secrets.token_urlsafe(SECRET_BYTES)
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
