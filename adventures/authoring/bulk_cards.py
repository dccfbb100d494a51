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


def change_cards(cards: QuerySet[Card], **changes: Any) -> int:
    """Set these fields a batch at a time, so that play goes on, and return how many changed."""
    count = 0
    for ids in in_batches(list(cards.exclude(**changes).values_list("pk", flat=True))):
        with brief_transaction():
            count += _change_batch(Card.objects.filter(pk__in=ids), changes)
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


def duplicate_cards(cards: QuerySet[Card]) -> int:
    copies = list(cards.order_by("pk"))
    for card in copies:
        card.pk = card.replaces = card.batch = None
        card.title = card.title and name_copy(card.title)
    return len(Card.objects.bulk_create(copies))


@transaction.atomic
def delete_cards(cards: QuerySet[Card], *, by: User | None = None) -> int:
    """Delete cards with their history. A player's own version of one stays in their adventure."""
    if by:
        worlds = World.objects.filter(cards__in=cards.values("pk")).annotate(lost=Count("cards"))
        for world in worlds:
            audit.record(by, "delete cards", world=world, subject=f"{world.lost:,} of {world}")
    Card.history.filter(id__in=cards.values("pk")).delete()
    return cards.delete()[0]
