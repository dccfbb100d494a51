"""Who may reach what. Every door asks here, and what is refused looks like it is missing."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404

from accounts.models import User
from adventures.models import Adventure, Card, World
from turns.prepared import prepared


def get_editable_worlds(user: User) -> QuerySet[World]:
    if user.is_superuser:
        return World.objects.all()
    return World.objects.filter(owner=user) if user.is_creator else World.objects.none()


def get_assigned_worlds(user: User) -> QuerySet[World]:
    """Return the worlds in which the user moderates every adventure."""
    if user.is_superuser:
        return World.objects.all()
    if not user.is_staff:
        return World.objects.none()
    # A subquery, because a join would repeat worlds in a union with other conditions.
    return World.objects.filter(pk__in=user.moderated_worlds.values("pk"))


def get_readable_worlds(user: User) -> QuerySet[World]:
    """Return the worlds that the user may read whole, secrets included."""
    return get_editable_worlds(user) | get_assigned_worlds(user)


def get_listed_worlds(user: User) -> QuerySet[World]:
    published = World.objects.filter(visibility=World.Visibility.PUBLISHED)
    return get_readable_worlds(user) | published


def get_playable_worlds(user: User) -> QuerySet[World]:
    """Return the worlds in which the user may start an adventure, given the link."""
    return get_readable_worlds(user) | World.objects.exclude(visibility=World.Visibility.DRAFT)


def get_playable_adventures(user: User | int) -> QuerySet[Adventure]:
    return Adventure.objects.filter(owner=user, hidden=False).select_related("world")


def get_playable_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    for adventure in _find_playable(user.pk, UUID(str(adventure_id))):
        return adventure
    raise Http404


@prepared
def _find_playable(user_id: int, adventure_id: UUID) -> QuerySet[Adventure]:
    return get_playable_adventures(user_id).filter(pk=adventure_id).select_related("rulebook")


def get_overseen_adventures(user: User) -> QuerySet[Adventure]:
    """Return the adventures that the user's role opens: in the admin, secrets and queue included.

    Merely playing in someone else's world doesn't put an adventure here.
    """
    adventures = Adventure.objects.filter(hidden=False).select_related("world")
    if user.is_superuser:
        return adventures
    if not user.is_staff:
        return adventures.none()
    authored = Q(world__in=get_editable_worlds(user))
    return adventures.filter(
        Q(world__in=get_assigned_worlds(user))
        | authored & (Q(owner=user) | Q(shared_with_creator=True))
        | Q(world=None, owner=user)
    )


def get_moderated_adventures(user: User) -> QuerySet[Adventure]:
    """Return the adventures whose memories the user may tend: those overseen, and their own."""
    return get_overseen_adventures(user) | get_playable_adventures(user)


def get_moderated_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    return get_object_or_404(get_moderated_adventures(user), pk=adventure_id)


def may_read_secrets(user: User, world: World | None) -> bool:
    """Say whether the user may read a world's limited cards and its personas' private knowledge."""
    if world is None or user.is_superuser or (user.is_creator and world.owner_id == user.pk):
        return True
    return get_assigned_worlds(user).filter(pk=world.pk).exists()


def get_editable_cards(user: User) -> QuerySet[Card]:
    return Card.objects.filter(
        Q(world__in=get_editable_worlds(user)) | Q(adventure__in=get_playable_adventures(user))
    )


def get_readable_cards(user: User) -> QuerySet[Card]:
    return get_editable_cards(user) | Card.objects.filter(world__in=get_assigned_worlds(user))
