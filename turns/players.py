"""Find or create players and groups, and list their audiences."""

from uuid import UUID

from django.db.models import Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from turns import events
from turns.audience import EVERYONE, Audience, find_group_id, for_group
from turns.models import Alias, Group, Player

# No stored row has this id, so whatever is read by it is empty.
UNSTORED_ID = 0


def get_player(adventure_id: UUID, *, user_id: int, external_id: str | None = None) -> Player:
    """Return the player that a game names, or else the account's own. A new one is created."""
    player = read_player(adventure_id, user_id=user_id, external_id=external_id)
    if player.pk != UNSTORED_ID:
        return player
    identity = {"external_id": external_id} if external_id else {"user_id": user_id}
    return Player.objects.get_or_create(adventure_id=adventure_id, **identity)[0]


def read_player(adventure_id: UUID, *, user_id: int, external_id: str | None = None) -> Player:
    """The same, only to read by: someone new is a blank player who isn't stored."""
    for player in get_matching(adventure_id, external_id, user_id):
        player.called = external_id or ""
        return player
    identity = {"external_id": external_id} if external_id else {"user_id": user_id}
    return Player(pk=UNSTORED_ID, adventure_id=adventure_id, **identity)


def get_matching(adventure_id: UUID, external_id: str | None, user_id: int) -> QuerySet[Player]:
    """Return the player that a game names, or else the account's own, if there is one."""
    if external_id:
        return get_named(adventure_id, external_id)
    return Player.objects.filter(adventure=adventure_id, user=user_id)


def get_named(adventure_id: UUID, external_id: str) -> QuerySet[Player]:
    """Return the player with this external id, if any. An alias comes before a player's own id."""
    named = Q(adventure=adventure_id, external_id=external_id)
    linked, own = Alias.objects.filter(named).values("player"), Player.objects.filter(named)
    return Player.objects.filter(pk=Coalesce(Subquery(linked), Subquery(own.values("pk"))))


def is_called(player: Player, external_id: str) -> bool:
    return external_id == player.external_id or (
        player.aliases.filter(external_id=external_id).exists()
    )


def get_group(adventure_id: UUID, external_id: str, member: Player | None) -> Group:
    """Return the group that a game names, with this player in it. A new one is created."""
    group, _ = Group.objects.get_or_create(adventure_id=adventure_id, external_id=external_id)
    if member and not group.members.contains(member):
        group.members.add(member)
        member.may_have_groups = True
        events.recheck_player(member)
    return group


def get_audiences(player: Player) -> list[Audience]:
    """Return every audience that the player belongs to."""
    return [EVERYONE, player.audience, *map(for_group, list_group_ids(player.pk))]


def list_group_ids(player_id: int) -> list[int]:
    memberships = Group.members.through.objects.filter(player=player_id)
    return list(memberships.values_list("group", flat=True))


def get_members(audience: str) -> QuerySet[Player]:
    """Return the players of a group's audience."""
    return Player.objects.filter(groups__in=[find_group_id(audience)]).order_by("pk")


def set_time_zone(player: Player, name: str) -> None:
    if name != player.time_zone:
        player.time_zone = name
        Player.objects.filter(pk=player.pk).update(time_zone=name)


def join_story(player: Player) -> None:
    if not player.in_story:
        Player.objects.filter(pk=player.pk).update(in_story=True)
        events.recheck_player(player)


def get_story_players(adventure_id: UUID) -> list[Player]:
    return list(Player.objects.filter(adventure=adventure_id, in_story=True).order_by("pk"))
