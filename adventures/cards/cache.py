"""Load an adventure's cards, and cache their index until a card changes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any
from uuid import UUID

from django.db.models import Count, Max, OuterRef, Q, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Concat

from adventures.cards import conditions, triggers
from adventures.cards.keys import Memo
from adventures.models import Adventure, Card
from adventures.state.patches import meets
from adventures.state.values import State
from memory.placement import Placement

CACHED_HOMES = 32
CACHED_DECKS = 128

_TAKEN_AS_THEY_ARE = (
    *("text", "always_on", "secondary_logic", "case_sensitive", "match_inside_words", "wildcards"),
    *("scan_depth", "scan_characters", "priority", "order", "probability", "sticky", "cooldown"),
    *("delay", "fires_others", "exclude_recursion", "delay_until_recursion"),
    *("phrases_inside_words", "group_override", "group_weight", "group_scoring"),
)


@dataclass
class CachedCards:
    """One version of the enabled cards, with a deck for each reader."""

    cards: list[conditions.CardSpec]
    # Who knows each card that isn't common knowledge.
    readers: dict[int, list[str]]
    stamp: object = None
    # The conditions of each card that depends on the state.
    requires: dict[int, dict[str, Any]] = field(default_factory=dict)
    _decks: Memo[frozenset[int], triggers.Deck] = field(default_factory=lambda: Memo(CACHED_DECKS))

    def get_deck(self, reader: str, read_state: Callable[[], State] | None = None) -> triggers.Deck:
        unknown = frozenset(pk for pk, readers in self.readers.items() if reader not in readers)
        if waiting := self.requires.keys() - unknown:
            state = read_state() if read_state else None
            unknown |= {pk for pk in waiting if not (state and meets(state, self.requires[pk]))}
        return self._decks.get(unknown) or self._decks.keep(
            unknown, triggers.Deck(card for card in self.cards if card.id not in unknown)
        )


# By world and adventure. A change replaces the entry, so that no older version stays in memory.
_latest: Memo[tuple[int | None, UUID | None], CachedCards] = Memo(CACHED_HOMES)


def get_cards(world_id: int | None, adventure_id: UUID | None) -> QuerySet[Card]:
    """Return a world's cards and an adventure's own, less those that its own replace."""
    own = Card.objects.filter(adventure__in=[adventure_id], replaces__isnull=False)
    return _get_all_cards(world_id, adventure_id).exclude(pk__in=own.values("replaces"))


def get_deck(
    adventure: Adventure, *, reader: str, read_state: Callable[[], State] | None = None
) -> triggers.Deck:
    """Return the cards that a persona, named by its slug, or the narrator may know.

    `read_state` is called only if a card depends on the state. Without it, those are left out.
    """
    stamps, adventure.card_stamps = read_stamps(adventure), None
    # Adventures with no cards of their own share their world's.
    adventure_id = adventure.pk if stamps[1] else None
    return _load_cards(adventure.world_id, adventure_id, stamps).get_deck(reader, read_state)


def read_stamps(adventure: Adventure) -> tuple[str | None, str | None]:
    """Return what changes whenever a card does: of the world's, and of the adventure's own."""
    if adventure.card_stamps is not None:
        return adventure.card_stamps
    homes = _get_stamps(_get_all_cards(adventure.world_id, adventure.pk))
    by_home = dict(homes.values_list("adventure", "stamp"))
    return by_home.get(None), by_home.get(adventure.pk)


def select_stamp(**home: OuterRef) -> Subquery:
    """Return one of `Adventure.card_stamps`, for a query that reads the adventure anyway."""
    return Subquery(_get_stamps(Card.objects.filter(**home)).values("stamp"))


def _get_stamps(cards: QuerySet[Card]) -> QuerySet[Any]:
    """Return, for the world and for the adventure, the count of cards and their last change."""
    stamp = Concat(Count("pk"), Value(" "), Max("updated_at"), output_field=TextField())
    return cards.order_by().values("adventure").annotate(stamp=stamp)


def _get_all_cards(world_id: int | None, adventure_id: UUID | None) -> QuerySet[Card]:
    homes = {"world": world_id, "adventure": adventure_id}
    at_home = [Q(**{home: key}) for home, key in homes.items() if key is not None]
    return Card.objects.filter(reduce(or_, at_home, Q(pk__in=[])))


def _load_cards(world_id: int | None, adventure_id: UUID | None, stamp: object) -> CachedCards:
    if (known := _latest.get((world_id, adventure_id))) and known.stamp == stamp:
        return known
    cards = get_cards(world_id, adventure_id).filter(enabled=True).order_by("pk")
    cards = cards.defer("notes", "extras")
    readers = {card.pk: card.known_to for card in cards if card.known_to}
    requires = {card.pk: card.requires for card in cards if card.requires}
    loaded = CachedCards(list(map(convert_card, cards)), readers, stamp, requires)
    return _latest.keep((world_id, adventure_id), loaded)


def convert_card(card: Card) -> conditions.CardSpec:
    # In the programs that imported cards come from, a card with no keys never fires.
    has_keys = any(map(str.strip, card.keys)) or card.batch_id is not None
    return conditions.CardSpec(
        id=card.pk,
        title=str(card),
        keys=tuple(card.keys) if has_keys else (card.title,),
        secondary_keys=tuple(card.secondary_keys),
        secret=card.is_secret,
        placement=Placement(card.prompt_position, card.prompt_depth, card.prompt_role, card.order),
        groups=tuple(filter(None, map(str.strip, card.inclusion_group.split(",")))),
        **{name: getattr(card, name) for name in _TAKEN_AS_THEY_ARE},
    )
