from collections.abc import Mapping, Sequence

from adventures.cards.triggers import Deck
from adventures.worlds.questions import fill_answers
from inference.prompts import Item
from memory.context import Lore


def find_lore(deck: Deck, recent: Sequence[str], answers: Mapping[str, str]) -> Lore:
    """Return the cards that the recent text fires, as they would read in a prompt."""
    lore = Lore()
    firings = deck.fire(recent)
    hidden = [f'the card "{firing.card.title}"' for firing in firings if firing.card.secret]
    for firing in firings:
        card = firing.card
        why = "a key in a hidden card" if any(name in firing.why for name in hidden) else firing.why
        item = Item(fill_answers(card.text, answers), card.title, why, secret=card.secret)
        (lore.always if card.always_on else lore.fired).append(item)
    return lore
