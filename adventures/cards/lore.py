from collections.abc import Mapping, Sequence

from adventures.cards.triggers import Deck
from adventures.worlds.questions import fill_answers
from inference.prompts import Item
from memory.context import Lore


def find_lore(deck: Deck, recent: Sequence[str], answers: Mapping[str, str]) -> Lore:
    """Return the cards that the recent text fires, as they would read in a prompt."""
    lore = Lore()
    for firing in deck.fire(recent):
        card = firing.card
        item = Item(fill_answers(card.text, answers), card.title, firing.why)
        (lore.always if card.always_on else lore.fired).append(item)
    return lore
