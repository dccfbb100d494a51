"""A site owner's changes to accounts: roles, caps, invitations, deletion. One owner must remain."""

from collections.abc import Collection
from datetime import UTC, datetime, time

from django.db import transaction
from django.db.models import F, Sum
from django.urls import reverse
from django.utils import timezone

from accounts import allowances, invitations
from accounts.models import Allowance, ApiToken, Invitation, Role, User
from adventures import audit, lifecycle
from adventures.models import World
from turns.errors import Conflict, Invalid
from turns.models import ModelCall


def check_account(user: User, *, role: str, is_active: bool, moderates: Collection[World]) -> None:
    """Refuse a change that makes no sense, or that leaves nobody to run the site.

    Call it in the transaction that makes the change, because it locks the owners.
    """
    if moderates and role == Role.PLAYER:
        raise Invalid("moderates", "A player can't moderate. Clear this, or choose another role.")
    if role != Role.OWNER or not is_active:
        _require_another_owner(user)


@transaction.atomic
def change_account(
    owner: User, user: User, *, role: str, is_active: bool, moderates: Collection[World]
) -> User:
    """Set a saved account's role and worlds, switch it on or off, and log what changed."""
    check_account(user, role=role, is_active=is_active, moderates=moderates)
    user = User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if role != user.role:
        audit.record(owner, "change role", subject=f"{user}: {user.role} to {role}")
    if is_active != user.is_active:
        audit.record(owner, f"switch account {'on' if is_active else 'off'}", subject=str(user))
    for world in set(moderates) ^ set(user.moderated_worlds.all()):
        action = "assign moderator" if world in moderates else "remove moderator"
        audit.record(owner, action, world=world, subject=str(user))
    user.role, user.is_active = role, is_active
    user.save()
    user.moderated_worlds.set(moderates)
    return user


@transaction.atomic
def cap_account(owner: User, user: User, daily_tokens: int | None) -> None:
    """Set how many model tokens an account may use in a day. None lifts the cap."""
    if daily_tokens != (before := allowances.get_cap(user)):
        cap = "none" if daily_tokens is None else f"{daily_tokens:,}"
        audit.record(owner, "cap daily tokens", subject=f"{user}: {cap}")
        allowances.set_cap(user, daily_tokens)
        if before is None:
            allowances.spend(Allowance.objects.filter(user=user), _sum_todays_calls(user))


def count_used_today(user: User) -> int:
    if allowance := Allowance.objects.filter(user=user).first():
        return allowances.count_used(allowance)
    return _sum_todays_calls(user)


def _sum_todays_calls(user: User) -> int:
    midnight = datetime.combine(timezone.now().date(), time.min, UTC)
    calls = ModelCall.objects.filter(adventure__owner=user, at__gte=midnight)
    return calls.aggregate(sum=Sum(F("input_tokens") + F("output_tokens"), default=0))["sum"]


@transaction.atomic
def revoke_token(by: User, token: ApiToken) -> None:
    if by.is_staff:
        audit.record(by, "revoke token", subject=f"{token.user}: {token}")
    token.delete()


@transaction.atomic
def delete_account(owner: User, user: User) -> None:
    """Delete an account with its adventures. Its worlds stay, for the owners to edit."""
    if user == owner:
        raise Conflict("You can't delete your own account. Another owner can.")
    _require_another_owner(user)
    for adventure in user.adventures.all():
        lifecycle.delete_adventure(adventure)
    # Hidden adventures are purged in the background, and need an owner until then.
    user.adventures.update(owner=owner)
    audit.record(owner, "delete account", subject=str(user))
    user.delete()


@transaction.atomic
def invite(
    owner: User, *, role: str, days: int, note: str = "", secret: str = ""
) -> tuple[Invitation, str]:
    """Return a new invitation and the path of its link."""
    invitation, secret = invitations.invite(owner, role, days=days, note=note, secret=secret)
    audit.record(owner, "invite", subject=str(invitation))
    return invitation, reverse("accept-invitation", args=[secret])


@transaction.atomic
def revoke_invitation(owner: User, invitation: Invitation) -> None:
    audit.record(owner, "revoke invitation", subject=str(invitation))
    invitation.delete()


def _require_another_owner(user: User) -> None:
    owners = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    others = list(owners.select_for_update(no_key=True))
    if user not in others:
        return
    others.remove(user)
    # An owner with only API tokens can't stand in for one who signs in.
    if not any(other.has_usable_password() or not user.has_usable_password() for other in others):
        raise Conflict(f"{user} is the last owner. Make someone else an owner first.")
