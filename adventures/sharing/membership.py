"""Guests of an adventure: invitation links, joining, leaving and removal."""

import secrets
from collections.abc import Mapping
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from accounts.invitations import SECRET_BYTES
from accounts.models import User
from accounts.tokens import hash_secret
from adventures.models import Adventure, Guest, GuestLink
from adventures.state.selectors import list_sheets
from memory import bank
from personas.executive import speech_limits
from prose.messages import gettext_noop
from prose.names import fold_name
from turns import events, players
from turns.audience import EVERYONE
from turns.errors import Conflict, Invalid, Missing
from turns.models import Player, Turn
from turns.models.log import NARRATOR

LINK_LIFETIME = timedelta(days=7)
GUESTS_LIMIT = 20


def get_members(adventure: Adventure) -> QuerySet[Player]:
    """Return the players of the owner and the guests, in the order in which they came."""
    accounts = Q(user=adventure.owner_id) | Q(user__in=adventure.guests.values("user"))
    return adventure.players.filter(accounts).select_related("user").order_by("pk")


def name_member(player: Player) -> str:
    return player.name or (player.user.username if player.user else str(player))


def invite(adventure: Adventure) -> tuple[GuestLink, str]:
    """Return a new link and its secret, which can't be read back later."""
    secret, now = secrets.token_urlsafe(SECRET_BYTES), timezone.now()
    adventure.guest_links.filter(expires_at__lte=now).delete()
    link = adventure.guest_links.create(digest=hash_secret(secret), expires_at=now + LINK_LIFETIME)
    return link, secret


def revoke_links(adventure: Adventure) -> None:
    adventure.guest_links.all().delete()


def find_link(secret: str) -> GuestLink | None:
    links = _get_open_links().select_related("adventure__owner", "adventure__world")
    return links.filter(digest=hash_secret(secret)).first()


@transaction.atomic
def join(link: GuestLink, user: User, profile: Mapping[str, str]) -> Player:
    """Add the user as a guest with these profile fields. A former guest keeps their player."""
    adventure = _lock(link.adventure)
    if not _get_open_links().filter(pk=link.pk).exists():
        raise Missing(gettext_noop("This link no longer works."))
    if adventure.guests.exclude(user=user).count() >= GUESTS_LIMIT:
        raise Conflict(f"This adventure is full: it has {GUESTS_LIMIT} guests.")
    host = players.get_player(adventure.pk, user_id=adventure.owner_id)
    if not host.name:
        host.name = name_member(host)
        host.save(update_fields=["name"])
    player = players.get_player(adventure.pk, user_id=user.pk)
    require_free_name(adventure, player, profile["name"])
    Player.objects.filter(pk=player.pk).update(**profile)
    Guest.objects.get_or_create(adventure=adventure, user=user)
    # Both read the story from here on, so neither's secrets may enter its prompts.
    players.join_story(host)
    players.join_story(player)
    _name_lone_actions(adventure)
    announce_members(adventure)
    player.refresh_from_db()
    return player


@transaction.atomic
def leave(adventure: Adventure, player: Player) -> None:
    """End a guest's stay. Their turns remain, and their secrets stay theirs."""
    if player.user_id is None or player.user_id == adventure.owner_id:
        raise Conflict(gettext_noop("The owner can't leave an adventure, only delete it."))
    _lock(adventure).guests.filter(user=player.user_id).delete()
    Player.objects.filter(pk=player.pk).update(in_story=False)
    player.groups.remove(*player.groups.filter(chat__isnull=False))
    speech_limits.leave(player.pk)
    events.recheck_sockets(player.user_id)
    events.recheck_player(player)
    announce_members(adventure)


@transaction.atomic
def remove(adventure: Adventure, player: Player) -> None:
    """Send a guest away. Every link goes too, or they could come back under a new account."""
    leave(adventure, player)
    revoke_links(adventure)


def require_free_name(adventure: Adventure, player: Player, name: str) -> None:
    """Refuse a name by which the narrator couldn't tell this player from someone else."""
    others = get_members(adventure) | adventure.players.filter(in_story=True)
    taken = [NARRATOR, *map(str, adventure.cast)]
    for other, sheet in list_sheets(adventure, list(others.exclude(pk=player.pk))):
        taken += [str(other), sheet.name or str(other)]
    if fold_name(name) in map(fold_name, taken):
        raise Invalid(
            "name", gettext_noop("Someone in this adventure has that name. Choose another.")
        )


def announce_members(adventure: Adventure) -> None:
    announce = partial(events.publish, adventure.pk, EVERYONE, {"type": "members"})
    transaction.on_commit(announce, robust=True)


def _name_lone_actions(adventure: Adventure) -> None:
    """Put names on actions that the narrator remembers as "you", which is now ambiguous."""
    unnamed = adventure.narrator.memories.filter(speaker="", mode__in=Turn.ACTION_MODES)
    for player in adventure.players.filter(pk__in=unnamed.values("player")):
        bank.change_memories(unnamed.filter(player=player), speaker=str(player))


def _get_open_links() -> QuerySet[GuestLink]:
    return GuestLink.objects.filter(
        expires_at__gt=timezone.now(), adventure__hidden=False, adventure__owner__is_active=True
    )


def _lock(adventure: Adventure) -> Adventure:
    return Adventure.objects.select_for_update(no_key=True).get(pk=adventure.pk)
