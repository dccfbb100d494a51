"""Make and change a bridge, and let its chats in. No service is called: the runner does that."""

import secrets
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from adventures.models import Adventure
from bridges.models import Bridge, Chat
from bridges.services import load_service
from personas.cast import get_character
from personas.models import Character
from turns.errors import Conflict, Invalid

MOST_BRIDGES = 20
TOKEN_BYTES = 24
# Of a token that a service dials in with, and that is therefore ours to keep unguessable.
SHORTEST_OWN_TOKEN = 16


def dials_in(service: str) -> bool:
    return load_service(service).dials_in


def find_path(service: str) -> str | None:
    """Return where a service that dials in opens its socket."""
    return f"/ws/bridges/{service}/" if dials_in(service) else None


def make_token() -> str:
    return secrets.token_hex(TOKEN_BYTES)


def add_bridge(
    adventure: Adventure, service: str, npcs: Sequence[str], token: str = "", **switches: bool
) -> Bridge:
    """Store a bridge. One whose service dials in gets a token of its own, if given none."""
    if Bridge.objects.filter(adventure__owner=adventure.owner_id).count() >= MOST_BRIDGES:
        raise Conflict(f"An account can have {MOST_BRIDGES} bridges. Remove one first.")
    first, *others = _find_cast(adventure, npcs)
    bridge = Bridge(adventure=adventure, service=service, character=first, **switches)
    _set_token(bridge, token or (make_token() if dials_in(service) else ""))
    with transaction.atomic():
        bridge.save()
        bridge.others.set(others)
    return bridge


def change_bridge(
    bridge: Bridge, npcs: Sequence[str] = (), token: str = "", **switches: bool
) -> None:
    """Change what is given. A token, or `enabled=True`, has it connect afresh."""
    changed, others = list(switches), None
    for name, value in switches.items():
        setattr(bridge, name, value)
    if npcs:
        bridge.character, *others = _find_cast(bridge.adventure, npcs)
        changed.append("character")
    if token:
        _set_token(bridge, token)
        changed.append("sealed_token")
    with transaction.atomic():
        bridge.save(update_fields=changed)
        if others is not None:
            bridge.others.set(others)
        if token or switches.get("enabled"):
            bridge.restart()


def renew_token(bridge: Bridge) -> None:
    if not dials_in(bridge.service):
        raise Conflict("This service makes its own tokens. Get a new one there, and set `token`.")
    change_bridge(bridge, token=make_token())


def set_status(chat: Chat, status: str) -> None:
    if status != chat.status:
        chat.status, chat.decided_at = status, timezone.now()
        chat.save(update_fields=["status", "decided_at"])


def _find_cast(adventure: Adventure, npcs: Sequence[str]) -> list[Character]:
    return [get_character(adventure.pk, slug) for slug in dict.fromkeys(npcs)]


def _set_token(bridge: Bridge, token: str) -> None:
    if not token:
        raise Invalid("token", "Paste the bot's token.")
    if len(token) < SHORTEST_OWN_TOKEN and dials_in(bridge.service):
        raise Invalid("token", f"Give at least {SHORTEST_OWN_TOKEN} characters, or leave it out.")
    # Two bridges would take each other's messages.
    rivals = Bridge.objects.filter(service=bridge.service, adventure__hidden=False)
    if any(
        constant_time_compare(each.read_token(), token) for each in rivals.exclude(pk=bridge.pk)
    ):
        raise Invalid("token", "Another bridge has this token. Each needs a bot of its own.")
    bridge.set_token(token)
