"""Which process runs a bridge. In a cluster a lease runs out unless it is renewed.

A server that has the database to itself needs no renewals, so an idle bridge writes nothing there.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from uuid import UUID, uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from bridges import chats, selectors, status
from bridges.interface import Account
from bridges.models import Bridge
from bridges.wording import clean_name

LEASE = timedelta(seconds=15)


def get_unclaimed() -> QuerySet[Bridge]:
    """Return the bridges that should run, and that no process of a cluster holds."""
    lapsed = Q(leased_until=None) | Q(leased_until__lt=timezone.now())
    return selectors.get_runnable().filter(lapsed if settings.REDIS_URL else Q())


def mark_closed(bridge: Bridge) -> None:
    """Show that a socket is gone along with the process that held it."""
    same = get_unclaimed().filter(pk=bridge.pk, lease=bridge.lease)
    same.update(state=Bridge.State.CONNECTING)


@dataclass
class Lease:
    """One run's hold on a bridge, which lasts only while the bridge stays as it was read."""

    bridge: Bridge
    id: UUID = field(default_factory=uuid4)
    until: datetime | None = None

    def take(self, *, by_force: bool) -> bool:
        among = selectors.get_runnable() if by_force else get_unclaimed()
        self.until = timezone.now() + LEASE if settings.REDIS_URL else None
        row = among.filter(pk=self.bridge.pk, revision=self.bridge.revision)
        return bool(row.update(lease=self.id, leased_until=self.until))

    def keep(self) -> bool:
        """Renew it if it needs that. Return False when the run should stop."""
        now = timezone.now()
        if self.until is None or self.until - now > LEASE * 2 / 3:
            return self._get_held().exists()
        is_held = self._get_held().update(leased_until=now + LEASE)
        self.until = now + LEASE
        return bool(is_held)

    def release(self) -> None:
        mine = Bridge.objects.filter(pk=self.bridge.pk, lease=self.id)
        mine.filter(state=Bridge.State.CONNECTED).update(state=Bridge.State.CONNECTING)
        mine.update(lease=None, leased_until=None)

    @transaction.atomic
    def mark_connected(self, account: Account) -> None:
        if self._get_held().exclude(account_id__in=("", account.id)).exists():
            chats.forget_ids(self.bridge.pk)
        name = clean_name(account.name)
        self._get_held().update(
            state=Bridge.State.CONNECTED, account_id=account.id, account_name=name
        )

    def mark_failed(self, state: Bridge.State, reason: str) -> None:
        # The error first, so that whoever sees the state can read why.
        if self._get_held().exists():
            status.note_error(self.bridge.pk, reason)
            self._get_held().update(state=state)

    def _get_held(self) -> QuerySet[Bridge]:
        bridge = self.bridge
        return selectors.get_runnable().filter(
            pk=bridge.pk, lease=self.id, revision=bridge.revision
        )
