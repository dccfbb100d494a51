"""Find the version that a world already has of each imported card."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from adventures.models import Card

_CARD_CONTENT = [
    each.name
    for each in Card._meta.fields
    if each.editable and not each.is_relation and not each.primary_key and each.name != "extras"
]

Likeness = Callable[[Card], Hashable]

# Keys by which two cards count as the same, most reliable first. An empty key matches nothing.
_ANYWHERE: Sequence[Likeness] = (
    lambda card: (card.title, tuple(card.keys), card.text),
    # A lorebook and its copy inside a character card are often titled differently.
    lambda card: (tuple(card.keys), card.text),
    lambda card: card.title and (card.title, tuple(card.keys)),
)
_WITHIN_ONE_FILE: Sequence[Likeness] = (
    lambda card: card.text,
    lambda card: tuple(card.keys),
    lambda card: card.title,
)


def pair_cards(
    arriving: Sequence[Card], present: Sequence[Card], *, from_same_file: Sequence[Card]
) -> dict[int, Card]:
    """Map each imported card's position to the world's existing version of that card, if any."""
    pairs: dict[int, Card] = {}
    for likenesses, candidates in ((_ANYWHERE, present), (_WITHIN_ONE_FILE, from_same_file)):
        for likeness in likenesses:
            paired = set(pairs.values())
            alike = defaultdict(list)
            for card in reversed(candidates):
                if card not in paired and (key := likeness(card)):
                    alike[key].append(card)
            for position, card in enumerate(arriving):
                if position not in pairs and (matches := alike.get(likeness(card))):
                    pairs[position] = matches.pop()
    return pairs


def cards_differ(card: Card, other: Card) -> bool:
    """Compare everything that a creator can edit."""
    return any(getattr(card, name) != getattr(other, name) for name in _CARD_CONTENT)
