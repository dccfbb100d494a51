"""Finding which of a file's cards a world already has."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from adventures.models import Card

Likeness = Callable[[Card], Hashable]

# Surest first. A card with an empty likeness is like no other.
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
    """Return the present card that each arriving one is a version of, by the latter's position."""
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
