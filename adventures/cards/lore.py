from collections.abc import Mapping, Sequence

from adventures.cards.scanning import Line
from adventures.cards.triggers import Deck, Firing
from adventures.worlds.questions import fill_answers
from inference.prompts import Item
from memory.context import Lore
from memory.recent import Recollection
from prose.macros import Macros
from turns.models import Turn


def find_lore(
    deck: Deck, recent: Sequence[Recollection], macros: Macros, *, answers: Mapping[str, str]
) -> Lore:
    """Return the cards that a conversation's end fires, as they would read in a prompt."""

    def write(firing: Firing) -> Item:
        card = firing.card
        text = macros.expand(fill_answers(card.text, answers))
        return Item(text, card.title, firing.why, secret=card.secret)

    scanned = recent[max(0, len(recent) - deck.max_scan_depth) :]
    lines = [Line(each.line, each.turn_id or 0, each.mode == Turn.Mode.REPLY) for each in scanned]
    length = sum({each.thread_id: each.position + 1 for each in recent}.values())
    hand = deck.fire(lines, earlier=length - len(lines), names=macros)

    lore = Lore(withheld=list(map(write, hand.withheld)))
    for firing in hand.fired:
        if (item := write(firing)).text.strip():
            (lore.always if firing.card.is_constant else lore.fired).append(item)
            lore.order[item] = firing.card.order
    return lore
