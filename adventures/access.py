"""Permissions: which worlds, adventures and cards a user may use. The rest look like a 404.

Pages, sockets, the admin and the APIs all ask here. A token's `Grant` narrows what its account may
do. `sharing/viewers.py` decides whose secrets a user may read inside an adventure.
"""

from typing import Any
from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.shortcuts import get_object_or_404

from accounts.models import User
from adventures.cards.cache import select_stamp
from adventures.models import Adventure, Card, Guest, World
from turns import players
from turns.audience import EVERYONE, Audience
from turns.errors import Forbidden
from turns.models import Conversation, Group, Player
from turns.prepared import prepared


def is_play_only(user: User) -> bool:
    """Say whether the credential rules out authoring, moderating and administering."""
    return user.grant.play_only or user.grant.player_id is not None


def is_unlimited(user: User) -> bool:
    """Say whether the credential is limited neither to playing nor to one world."""
    return not is_play_only(user) and user.grant.world_id is None


def is_author(user: User) -> bool:
    return user.is_creator and not is_play_only(user)


def require_world_maker(user: User) -> None:
    if not user.is_creator:
        raise PermissionDenied("Only a creator can make worlds.")
    if not is_unlimited(user):
        raise PermissionDenied("This token can't make worlds.")


def get_editable_worlds(user: User) -> QuerySet[World]:
    if not is_author(user):
        return World.objects.none()
    worlds = _get_granted_worlds(user)
    return worlds if user.is_superuser else worlds.filter(owner=user)


def get_assigned_worlds(user: User) -> QuerySet[World]:
    """Return the worlds in which the user moderates every adventure."""
    if is_play_only(user) or not user.is_staff:
        return World.objects.none()
    worlds = _get_granted_worlds(user)
    # A subquery, because a join would repeat worlds in a union with other conditions.
    return worlds if user.is_superuser else worlds.filter(pk__in=user.moderated_worlds.values("pk"))


def get_readable_worlds(user: User) -> QuerySet[World]:
    """Return the worlds that the user may read whole, secrets included."""
    return get_editable_worlds(user) | get_assigned_worlds(user)


def get_listed_worlds(user: User) -> QuerySet[World]:
    return _get_own_worlds_and(user, Q(visibility=World.Visibility.PUBLISHED))


def get_playable_worlds(user: User) -> QuerySet[World]:
    """Return the worlds in which the user may start an adventure, given the link."""
    return _get_own_worlds_and(user, ~Q(visibility=World.Visibility.DRAFT))


def get_playable_adventures(user: User) -> QuerySet[Adventure]:
    """Return the adventures that the user owns or is a guest in."""
    return _keep_granted(user, _get_joined(user.pk))


def get_playable_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    found = get_playable_adventures(user).select_related("rulebook")
    return get_object_or_404(found, pk=adventure_id)


def get_adventure_and_player(
    user: User, adventure_id: UUID, player_id: str | None
) -> tuple[Adventure, Player | None]:
    """Return a playable adventure for one turn, and the acting player if one query finds both.

    With no player, ask `get_acting_player`, which creates or refuses one.
    """
    grant = user.grant
    external_id = player_id if player_id and grant.player_id is None else None
    rows: list[Any] = _find_acting(user.pk, adventure_id, external_id, grant.player_id)
    for found in rows:
        adventure = found.adventure
        if grant.world_id not in (None, adventure.world_id):
            break
        adventure.story_id = found.story_id
        adventure.card_stamps = found.world_stamp, found.own_stamp
        if is_owner(user, adventure):
            found.called = player_id or ""
        elif player_id and (external_id or player_id != found.external_id):
            return adventure, None
        return adventure, found
    return get_playable_adventure(user, adventure_id), None


def get_owned_adventures(user: User) -> QuerySet[Adventure]:
    adventures = _keep_granted(user, _get_visible().filter(owner=user))
    return adventures if user.grant.player_id is None else adventures.none()


def get_owned_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    """Return an adventure for something that only its owner may do. A guest is told so."""
    adventure = get_playable_adventure(user, adventure_id)
    require_owner(user, adventure)
    return adventure


def is_owner(user: User, adventure: Adventure) -> bool:
    return adventure.owner_id == user.pk and user.grant.player_id is None


def require_owner(user: User, adventure: Adventure) -> None:
    if not is_owner(user, adventure):
        raise Forbidden("Only the adventure's owner can do that.")


def require_managing_owner(user: User, adventure: Adventure) -> None:
    """Refuse all but an owner whose credential may do more than play."""
    require_owner(user, adventure)
    if is_play_only(user):
        raise Forbidden("This token may only play.")


def get_acting_player(user: User, adventure: Adventure, player_id: str | None = None) -> Player:
    """Return the player that a game names, or else the caller's own.

    The owner speaks for any id, and a new one is created. Everyone else is only themselves.
    """
    player = get_reading_player(user, adventure, player_id)
    if player.pk != players.UNSTORED_ID:
        return player
    return players.get_player(adventure.pk, user_id=user.pk, external_id=player.external_id)


def get_reading_player(user: User, adventure: Adventure, player_id: str | None = None) -> Player:
    """The same for a request that only reads, so that someone new is blank and isn't stored."""
    if is_owner(user, adventure):
        return players.read_player(adventure.pk, user_id=user.pk, external_id=player_id)
    if user.grant.player_id is None:
        player = players.read_player(adventure.pk, user_id=user.pk)
    else:
        player = get_object_or_404(adventure.players, pk=user.grant.player_id)
    if player_id and not players.is_called(player, player_id):
        raise Forbidden("You can act only as your own player. Leave out `player_id`.")
    return player


def list_audiences(user: User, player: Player) -> list[Audience]:
    """Return the audiences that a player reads. A player token reads only a story it is in."""
    audiences = players.get_audiences(player)
    if user.grant.player_id is not None and not player.in_story:
        audiences.remove(EVERYONE)
    return audiences


def get_overseen_adventures(user: User) -> QuerySet[Adventure]:
    """Return the adventures that the user's role opens in the admin, with secrets and reports.

    Merely playing in someone else's world doesn't put an adventure here.
    """
    adventures = _keep_granted(user, _get_visible())
    if is_play_only(user) or not user.is_staff:
        return adventures.none()
    if user.is_superuser:
        return adventures
    authored = Q(world__in=get_editable_worlds(user))
    return adventures.filter(
        Q(world__in=get_assigned_worlds(user))
        | authored & (Q(owner=user) | Q(shared_with_creator=True))
        | Q(world=None, owner=user)
    )


def may_oversee(user: User, adventure: Adventure) -> bool:
    return get_overseen_adventures(user).filter(pk=adventure.pk).exists()


def get_moderated_adventures(user: User) -> QuerySet[Adventure]:
    """Return the adventures whose memories the user may edit: those overseen, and their own."""
    return get_overseen_adventures(user) | get_editable_adventures(user)


def get_moderated_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    return get_object_or_404(get_moderated_adventures(user), pk=adventure_id)


def get_readable_adventures(user: User) -> QuerySet[Adventure]:
    """Return the adventures whose minds the user may look into: those overseen or played."""
    adventures = get_overseen_adventures(user) | get_playable_adventures(user)
    return adventures.none() if is_play_only(user) else adventures


def get_readable_adventure(user: User, adventure_id: UUID | str) -> Adventure:
    return get_object_or_404(get_readable_adventures(user), pk=adventure_id)


def may_read_secrets(user: User, world: World | None) -> bool:
    """Say whether the user may read a world's limited cards and its personas' private knowledge."""
    if world is None:
        return user.grant.player_id is None
    if is_play_only(user) or user.grant.world_id not in (None, world.pk):
        return False
    if user.is_superuser or (user.is_creator and world.owner_id == user.pk):
        return True
    return get_assigned_worlds(user).filter(pk=world.pk).exists()


def get_editable_adventures(user: User) -> QuerySet[Adventure]:
    """Return the adventures to which the user may add cards and characters."""
    adventures = get_owned_adventures(user)
    return adventures.none() if is_play_only(user) else adventures


def get_editable_cards(user: User) -> QuerySet[Card]:
    return Card.objects.filter(
        Q(world__in=get_editable_worlds(user)) | Q(adventure__in=get_editable_adventures(user))
    )


def get_readable_cards(user: User) -> QuerySet[Card]:
    return get_editable_cards(user) | Card.objects.filter(world__in=get_assigned_worlds(user))


def _get_granted_worlds(user: User) -> QuerySet[World]:
    if user.grant.player_id is not None:
        return World.objects.none()
    world_id = user.grant.world_id
    return World.objects.all() if world_id is None else World.objects.filter(pk=world_id)


def _get_own_worlds_and(user: User, public: Q) -> QuerySet[World]:
    """Go by the role, so that a token that only plays can still play its account's drafts."""
    worlds = _get_granted_worlds(user)
    if user.is_superuser:
        return worlds
    authored = Q(owner=user) if user.is_creator else Q()
    assigned = Q(pk__in=user.moderated_worlds.values("pk")) if user.is_staff else Q()
    return worlds.filter(public | authored | assigned)


def _get_visible() -> QuerySet[Adventure]:
    return Adventure.objects.filter(hidden=False).select_related("world")


def _get_joined(user_id: int) -> QuerySet[Adventure]:
    visited = Guest.objects.filter(user=user_id).values("adventure")
    return _get_visible().filter(Q(owner=user_id) | Q(pk__in=visited))


@prepared
def _find_acting(
    user_id: int, adventure_id: UUID, external_id: str | None, granted_id: int | None
) -> QuerySet[Player]:
    if granted_id is None:
        found = players.get_matching(adventure_id, external_id, user_id)
    else:
        found = Player.objects.filter(pk=granted_id)
    found = found.filter(adventure__in=_get_joined(user_id).filter(pk=adventure_id))
    story = Conversation.objects.filter(adventure=adventure_id, kind=Conversation.Kind.STORY)
    found = found.select_related("adventure__world", "adventure__rulebook")
    return found.annotate(  # type: ignore[no-redef]
        may_have_groups=Exists(Group.members.through.objects.filter(player=OuterRef("pk"))),
        story_id=Subquery(story.values("pk")),
        world_stamp=select_stamp(world=OuterRef("adventure__world")),
        own_stamp=select_stamp(adventure=OuterRef("adventure")),
    )


def _keep_granted(user: User, adventures: QuerySet[Adventure]) -> QuerySet[Adventure]:
    grant = user.grant
    if grant.world_id is not None:
        adventures = adventures.filter(world=grant.world_id)
    if grant.player_id is not None:
        home = Player.objects.filter(pk=grant.player_id).values("adventure")
        adventures = adventures.filter(pk__in=home)
    return adventures
