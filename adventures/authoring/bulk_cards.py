"""Change, duplicate or delete many cards at once."""

from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils import timezone

from accounts.models import User
from adventures import audit
from adventures.authoring.duplication import name_copy
from adventures.models import Card, World
from personas.models.history import is_authored, keep_first_versions
from turns.database import brief_transaction, in_batches


def change_cards(cards: QuerySet[Card], *, by: User | None = None, **changes: Any) -> int:
    """Set these fields a batch at a time, so that play goes on, and return how many changed."""
    count = 0
    for ids in in_batches(list(cards.exclude(**changes).values_list("pk", flat=True))):
        with brief_transaction():
            changing = Card.objects.filter(pk__in=ids)
            _log(by, "change cards", changing.exclude(world__owner=by))
            count += _change_batch(changing, changes)
    return count


def _change_batch(cards: QuerySet[Card], changes: dict[str, Any]) -> int:
    differing = cards.exclude(**changes)
    keep_first_versions(differing.filter(adventure=None))
    changed = list(differing)
    differing.update(**changes, updated_at=timezone.now())
    for card in changed:
        vars(card).update(changes)
    Card.history.bulk_history_create(list(filter(is_authored, changed)), update=True)
    return len(changed)


@transaction.atomic
def duplicate_cards(cards: QuerySet[Card], *, by: User | None = None) -> int:
    _log(by, "duplicate cards", cards.exclude(world__owner=by))
    copies = list(cards.order_by("pk"))
    for card in copies:
        card.pk = card.replaces = card.batch = None
        card.title = card.title and name_copy(card.title)
    return len(Card.objects.bulk_create(copies))


@transaction.atomic
def delete_cards(cards: QuerySet[Card], *, by: User | None = None) -> int:
    """Delete cards with their history. A player's own version of one stays in their adventure."""
    _log(by, "delete cards", cards)
    Card.history.filter(id__in=cards.values("pk")).delete()
    return cards.delete()[0]


def _log(by: User | None, action: str, cards: QuerySet[Card]) -> None:
    """Write one audit entry for each world. An adventure's own cards get none."""
    if by:
        worlds = World.objects.filter(cards__in=cards.values("pk")).annotate(count=Count("cards"))
        for world in worlds:
            audit.record(by, action, world=world, subject=f"{world.count:,} of {world}")
