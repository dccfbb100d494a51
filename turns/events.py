"""Push events to open pages. Delivery is at most once: a page that misses some reads again."""

import asyncio
from typing import Any
from uuid import UUID

from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

from turns.audience import EVERYONE
from turns.models import Conversation, Player

_server_loop: asyncio.AbstractEventLoop | None = None


def name_channel_group(adventure_id: UUID, audience: str) -> str:
    return f"{adventure_id.hex}.{audience}"


def name_account_group(user_id: int) -> str:
    return f"account.{user_id}"


def use_running_loop() -> None:
    """Remember the sockets' event loop. The in-memory layer only wakes for sends made there."""
    global _server_loop
    _server_loop = asyncio.get_running_loop()


def publish(adventure_id: UUID, audience: str, event: dict[str, Any]) -> None:
    """Send an event to the audience's sockets, from any thread, without waiting."""
    _send(name_channel_group(adventure_id, audience), {"type": "forward", "event": event})


def recheck_sockets(user_id: int) -> None:
    """Have the account's open sockets prove their access again, once the transaction commits."""
    _recheck(name_account_group(user_id))


def recheck_player(player: Player) -> None:
    """The same for a player whose audiences have changed, whichever account's token they hold."""
    _recheck(name_channel_group(player.adventure_id, player.audience))


def recheck_adventure(adventure_id: UUID) -> None:
    """The same for everyone who follows an adventure's story."""
    _recheck(name_channel_group(adventure_id, EVERYONE))


def share_draft(reply_id: int, text: str) -> None:
    """Store a reply's text so far in Redis, for a page that joins through another process."""
    if settings.REDIS_URL:
        _get_layer().write_note(f"reply.{reply_id}", text)


def read_draft(reply_id: int) -> str:
    return _get_layer().read_note(f"reply.{reply_id}") if settings.REDIS_URL else ""


def _recheck(group: str) -> None:
    transaction.on_commit(lambda: _send(group, {"type": "recheck"}), robust=True)


def _send(group: str, message: dict[str, Any]) -> None:
    layer = _get_layer()
    if settings.REDIS_URL:
        layer.post(group, message)
    elif group in layer.groups and _server_loop and not _server_loop.is_closed():
        _server_loop.call_soon_threadsafe(layer.post, group, message)


def _get_layer() -> Any:
    return get_channel_layer()


def announce_change(conversation: Conversation, **details: Any) -> None:
    """Tell pages to read the conversation again, once the transaction commits."""
    event = {"type": "changed", "conversation": conversation.pk, **details}
    transaction.on_commit(
        lambda: publish(conversation.adventure_id, conversation.audience, event), robust=True
    )


def announce_cast_change(adventure_id: UUID) -> None:
    """Tell pages to look again at who is where, once the transaction commits."""
    transaction.on_commit(lambda: publish(adventure_id, EVERYONE, {"type": "cast"}), robust=True)
