"""Who may reach what. Every door asks here, and what is refused looks like it is missing."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from accounts.models import User
from adventures.models import Adventure, Card, World


def get_editable_worlds(user: User) -> QuerySet[World]:
    return World.objects.all() if user.is_superuser else World.objects.filter(owner=user)


def get_playable_worlds(user: User) -> QuerySet[World]:
    return get_editable_worlds(user) | World.objects.filter(published=True)


def get_playable_adventures(user: User) -> QuerySet[Adventure]:
    return Adventure.objects.filter(owner=user, hidden=False).select_related("world")


def get_playable_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    return get_object_or_404(
        get_playable_adventures(user).select_related("rulebook"), pk=adventure_id
    )


def get_moderated_adventures(user: User) -> QuerySet[Adventure]:
    if user.is_superuser:
        return Adventure.objects.filter(hidden=False).select_related("world")
    return get_playable_adventures(user)


def get_moderated_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    return get_object_or_404(get_moderated_adventures(user), pk=adventure_id)


def may_read_secrets(user: User, world: World | None) -> bool:
    """Say whether the user may read a world's limited cards and its personas' private knowledge."""
    return world is None or user.is_superuser or world.owner_id == user.pk


def get_editable_cards(user: User) -> QuerySet[Card]:
    return Card.objects.filter(
        Q(world__in=get_editable_worlds(user)) | Q(adventure__in=get_playable_adventures(user))
    )
