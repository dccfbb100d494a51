"""The cards that apply to an adventure, compiled once for as long as they stay the same."""

from functools import lru_cache
from uuid import UUID

from django.db.models import Count, Max, Q, QuerySet

from adventures.cards import triggers
from adventures.models import Adventure, Card

CACHED_DECKS = 32


def get_cards(world_id: int | None, adventure_id: UUID | None) -> QuerySet[Card]:
    """Return a world's cards and an adventure's own, less those that its own replace."""
    own = Card.objects.filter(adventure__in=[adventure_id], replaces__isnull=False)
    return _get_all_cards(world_id, adventure_id).exclude(pk__in=own.values("replaces"))


def get_deck(adventure: Adventure) -> triggers.Deck:
    edition = _get_all_cards(adventure.world_id, adventure.pk).aggregate(
        cards=Count("*"), own=Count("adventure"), changed=Max("updated_at")
    )
    # Adventures with no cards of their own share their world's deck.
    adventure_id = adventure.pk if edition["own"] else None
    return _compile_deck(adventure.world_id, adventure_id, tuple(edition.values()))


def _get_all_cards(world_id: int | None, adventure_id: UUID | None) -> QuerySet[Card]:
    # With `in`, None matches nothing rather than every card that has no such home.
    return Card.objects.filter(Q(world__in=[world_id]) | Q(adventure__in=[adventure_id]))


@lru_cache(maxsize=CACHED_DECKS)
def _compile_deck(
    world_id: int | None, adventure_id: UUID | None, edition: object
) -> triggers.Deck:
    cards = get_cards(world_id, adventure_id).filter(enabled=True).order_by("pk")
    return triggers.Deck(
        triggers.Card(
            id=card.pk,
            title=str(card),
            text=card.text,
            keys=tuple(card.keys),
            always_on=card.always_on,
            secondary_keys=tuple(card.secondary_keys),
            secondary_logic=card.secondary_logic,  # type: ignore[arg-type]
            scan_depth=card.scan_depth,
            priority=card.priority,
            fires_others=card.fires_others,
        )
        for card in cards
    )
