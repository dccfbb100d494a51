"""Telling news from small talk. When in doubt, it is news."""

from collections.abc import Iterable

from memory.notebooks.orders import find_order
from personas.gossip.pleasantries import list_other_words
from personas.gossip.promises import drop_requests
from personas.gossip.questions import drop_plain_questions
from personas.gossip.wares import drop_plain_orders
from prose.words import split_words


def asks_to_forget(text: str) -> bool:
    order = find_order(text)
    return order is not None and order.forgets


def is_news(text: str, names: Iterable[str] = ()) -> bool:
    """Say whether the text tells something, and doesn't merely ask or order."""
    return has_substance(drop_plain_orders(drop_plain_questions(text)), names)


def has_substance(text: str, names: Iterable[str] = ()) -> bool:
    """Say whether there is more to the text than pleasantries, these names and a call to hush."""
    return not set(split_words(" ".join(names))).issuperset(list_other_words(drop_requests(text)))
