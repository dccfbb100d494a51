"""The story cards as a script sees them: the adventure's, with the script's changes laid over."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise
from typing import NamedTuple

from adventures.cards.cache import CACHED_HOMES, get_cards, read_stamps
from adventures.cards.conditions import CardSpec
from adventures.cards.keys import Memo
from adventures.cards.triggers import Deck
from adventures.models import Adventure
from adventures.models.cards import KEY_LENGTH, KEYS_LIMIT
from adventures.scripts.saved import Saved
from adventures.scripts.values import ScriptCard
from personas.models.personas import NARRATOR_SLUG

FIELDS = ("keys", "entry", "type", "title", "description")


class Original(NamedTuple):
    """A card of the world's or the adventure's."""

    card: ScriptCard
    pk: int
    is_worlds: bool
    is_secret: bool


Originals = Mapping[str, Original]

_originals: Memo[object, tuple[object, Originals]] = Memo(CACHED_HOMES)
_decks: Memo[object, tuple[object, Deck]] = Memo(CACHED_HOMES)


def load_originals(adventure: Adventure) -> Originals:
    """Return the cards that the narrator may know, by the ids that a script knows them by."""
    stamp = read_stamps(adventure)
    # Adventures with no cards of their own share their world's.
    home = adventure.world_id, adventure.pk if stamp[1] else None
    if (known := _originals.get(home)) and known[0] == stamp:
        return known[1]
    found, seen = {}, Counter[str]()
    for row in get_cards(*home).filter(enabled=True).order_by("pk").defer("extras"):
        if row.known_to and NARRATOR_SLUG not in row.known_to:
            continue
        # Forks and archives renumber rows, so the id comes of the words. A card that someone
        # rewrites is thus a new one, free of what a script did to it.
        digest = sha256(repr((row.title, row.keys, row.text)).encode()).hexdigest()[:12]
        seen[digest] += 1
        card = ScriptCard(
            id=f"{digest}-{seen[digest]}",
            keys=",".join(row.keys),
            entry=row.text,
            type=row.type,
            title=row.title,
            description=row.notes,
        )
        found[card.id] = Original(card, row.pk, row.world_id is not None, row.is_secret)
    return _originals.keep(home, (stamp, found))[1]


def list_cards(originals: Originals, saved: Saved) -> list[ScriptCard]:
    """Return `storyCards`, in the order that the script left them in."""
    places = {card_id: place for place, card_id in enumerate(saved.moved)}
    place, placed = -1, []
    for card in _list_unmoved(originals, saved.cards):
        place = places.get(card.id, place)
        placed.append((place, card))
    return [card for _, card in sorted(placed, key=lambda each: each[0])]


def save_cards(originals: Originals, saved: Saved, cards: Sequence[ScriptCard]) -> Saved:
    """Return `saved` changed so that `list_cards` gives these cards."""
    written: dict[str, dict[str, str] | None] = dict.fromkeys(originals)
    for card in cards:
        original = originals[card.id].card if card.id in originals else None
        if card is original:
            del written[card.id]
            continue
        fields = {name: getattr(card, name) for name in FIELDS}
        if original:
            fields = {name: text for name, text in fields.items() if text != vars(original)[name]}
        written[card.id] = {"own": "yes", **fields} if original is None else fields
    changed = {card_id: fields for card_id, fields in written.items() if fields != {}}
    # In the order that they had, which keeps a run's changes small.
    changed = {card_id: changed[card_id] for card_id in saved.cards if card_id in changed} | changed
    unmoved = set(pairwise(["", *(card.id for card in _list_unmoved(originals, changed))]))
    pairs = pairwise(["", *(card.id for card in cards)])
    moved = [card_id for before, card_id in pairs if (before, card_id) not in unmoved]
    return Saved.model_construct(state=saved.state, cards=changed, moved=moved)


def _list_unmoved(
    originals: Originals, changed: Mapping[str, Mapping[str, str] | None]
) -> list[ScriptCard]:
    cards = [
        each.card.model_copy(update=_keep_fields(fields)) if fields else each.card
        for card_id, each in originals.items()
        if (fields := changed.get(card_id, {})) is not None
    ]
    return cards + [
        ScriptCard(id=card_id, **_keep_fields(fields))
        for card_id, fields in changed.items()
        if fields and "own" in fields and card_id not in originals
    ]


def _keep_fields(fields: Mapping[str, str]) -> dict[str, str]:
    return {name: fields[name] for name in FIELDS if name in fields}


@dataclass(frozen=True)
class CardOverlay:
    """What a script has done to the narrator's deck."""

    adventure_id: object
    originals: Originals
    saved: Saved

    def lay_over(self, deck: Deck) -> Deck:
        if not self.saved.cards:
            return deck
        cards = _list_unmoved(self.originals, self.saved.cards)
        # A description changes often, and is in no prompt.
        stamp = deck, [(card.id, card.title, card.keys, card.entry) for card in cards]
        if (known := _decks.get(self.adventure_id)) and known[0] == stamp:
            return known[1]
        specs = {spec.id: spec for spec in deck.cards}
        laid = []
        for number, card in enumerate(cards, 1):
            title, keys = card.title or card.keys, _split_keys(card.keys)
            if (original := self.originals.get(card.id)) is None:
                laid.append(CardSpec(-number, title, card.entry, keys, match_inside_words=True))
            elif spec := specs.get(original.pk):
                keys = spec.keys if card.keys == original.card.keys else keys
                laid.append(replace(spec, title=title or spec.title, text=card.entry, keys=keys))
        return _decks.keep(self.adventure_id, (stamp, Deck(laid)))[1]


def _split_keys(keys: str) -> tuple[str, ...]:
    """Spaces stay, as scripts use them to keep a key from matching inside a word."""
    return tuple(key[:KEY_LENGTH] for key in keys.split(",")[:KEYS_LIMIT])
