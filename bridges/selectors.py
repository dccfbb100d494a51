"""Look up bridges and their chats."""

from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from adventures.models import Adventure
from bridges.models import Bridge, Chat
from turns.models import Player


def get_runnable() -> QuerySet[Bridge]:
    """Return the bridges that should be connected."""
    wanted = Bridge.objects.filter(
        enabled=True, adventure__hidden=False, adventure__owner__is_active=True
    )
    return wanted.exclude(state=Bridge.State.REVOKED)


def read_state(bridge: Bridge) -> str:
    """Return the state that its owner is shown, which may also be "paused"."""
    if not bridge.enabled:
        return "paused"
    # A process that was killed couldn't say so.
    has_lapsed = bridge.leased_until and bridge.leased_until < timezone.now()
    is_left = has_lapsed and bridge.state == Bridge.State.CONNECTED
    return Bridge.State.CONNECTING if is_left else bridge.state


def find_by_token(service: str, token: str) -> Bridge | None:
    """Return the bridge that a socket which dials in with this token is for."""
    for bridge in get_runnable().filter(service=service) if token else ():
        if constant_time_compare(bridge.read_token(), token):
            return bridge
    return None


def is_fellow_bot(bridge: Bridge, account_id: str) -> bool:
    """Say whether one of the same owner's bridges is signed in to this account."""
    owners = Adventure.objects.filter(pk=bridge.adventure_id).values("owner")
    fellows = Bridge.objects.filter(service=bridge.service, adventure__owner__in=owners)
    return fellows.filter(enabled=True, account_id=account_id).exists()


def get_admitted_chats() -> QuerySet[Chat]:
    knocking = Q(status=Chat.Status.KNOCKING, bridge__open=True)
    return Chat.objects.filter(Q(status=Chat.Status.LET_IN) | knocking)


def list_ids(player: Player) -> list[str]:
    """Return every external id that names this player."""
    ids = [player.external_id, *player.aliases.values_list("external_id", flat=True)]
    return [each for each in ids if each]


def get_private_chats(player: Player) -> QuerySet[Chat]:
    """Return the player's private chats on all of the adventure's bridges, let in or not."""
    return Chat.objects.filter(bridge__adventure=player.adventure_id, person__in=list_ids(player))
